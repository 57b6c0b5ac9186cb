// Package memo remembers what is costly to compute.
package memo

import (
	"sync"
	"weak"
)

// A Map computes the value of each key once, however many goroutines ask. Its zero value is ready.
type Map[K comparable, V any] struct {
	mu     sync.Mutex
	values map[K]func() (V, error)
}

// Get returns the value of key, from compute if it is the first to ask.
func (m *Map[K, V]) Get(key K, compute func() V) V {
	value, _ := m.Try(key, func() (V, error) { return compute(), nil })
	return value
}

// Try is Get for a computation that can fail. The error is remembered too.
func (m *Map[K, V]) Try(key K, compute func() (V, error)) (V, error) {
	m.mu.Lock()
	value := m.values[key]
	if value == nil {
		if value = sync.OnceValues(compute); m.values == nil {
			m.values = map[K]func() (V, error){}
		}
		m.values[key] = value
	}
	m.mu.Unlock()
	return value()
}

// A Lazy is computed once, however many goroutines ask. Its zero value is ready.
type Lazy[V any] struct {
	once  sync.Once
	value V
}

// Get returns the value, from compute if it is the first to ask.
func (v *Lazy[V]) Get(compute func() V) V {
	v.once.Do(func() { v.value = compute() })
	return v.value
}

// Clear forgets all values.
func (m *Map[K, V]) Clear() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.values = nil
}

// Weakly returns a function that remembers a large value only until the next garbage collection.
func Weakly[V any](compute func() V) func() V {
	var mu sync.Mutex
	var last weak.Pointer[V]
	return func() V {
		mu.Lock()
		defer mu.Unlock()
		value := last.Value()
		if value == nil {
			value = new(compute())
			last = weak.Make(value)
		}
		return *value
	}
}
