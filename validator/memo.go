package validator

import "sync"

// A memo computes the value of each key once, however many goroutines ask. Its zero value is ready.
type memo[K comparable, V any] struct {
	mu     sync.Mutex
	values map[K]func() V
}

func (m *memo[K, V]) get(key K, compute func() V) V {
	m.mu.Lock()
	value := m.values[key]
	m.mu.Unlock()
	if value != nil {
		return value()
	}
	return m.add(key, compute)()
}

func (m *memo[K, V]) add(key K, compute func() V) func() V {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.values == nil {
		m.values = map[K]func() V{}
	}
	if m.values[key] == nil {
		m.values[key] = sync.OnceValue(compute)
	}
	return m.values[key]
}
