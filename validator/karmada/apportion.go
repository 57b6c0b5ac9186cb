package karmada

import (
	"cmp"
	"slices"
)

// apportion divides total by the weights, which are by member index. Where Karmada settles a tie in a way that
// no file shows, this goes by ascending name, and returns the members for which that matters.
func (f *Fleet) apportion(total int64, weights []int64) (seats []int64, tied MemberSet) {
	if !f.release.has(dividesByWebster) {
		seats, tiedWeight := heaviestFirst(total, weights)
		return seats, f.Where(func(m *Member) bool { return tiedWeight > 0 && weights[m.Index] == tiedWeight })
	}
	// The template's UID decides whether names ascend or descend.
	reversed := slices.Clone(weights)
	slices.Reverse(reversed)
	seats, other := webster(total, weights), webster(total, reversed)
	return seats, f.Where(func(m *Member) bool { return seats[m.Index] != other[len(other)-1-m.Index] })
}

// heaviestFirst rounds each share down, and gives what is left to the heaviest, one each. If that runs out
// among members of one weight, Karmada picks some at random, and tiedWeight is theirs.
func heaviestFirst(total int64, weights []int64) (seats []int64, tiedWeight int64) {
	seats = make([]int64, len(weights))
	var sum int64
	for _, weight := range weights {
		sum += weight
	}
	if sum <= 0 {
		return seats, 0
	}
	left, order := total, make([]int, len(weights))
	for i, weight := range weights {
		seats[i], order[i] = weight*total/sum, i
		left -= seats[i]
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(weights[b], weights[a]) })
	for rank, i := range order {
		if int64(rank) < left {
			seats[i]++
		} else if int64(rank) == left && rank > 0 && weights[i] == weights[order[rank-1]] {
			tiedWeight = weights[i]
		}
	}
	return seats, tiedWeight
}

func webster(total int64, weights []int64) []int64 {
	seats, sum := make([]int64, len(weights)), 0.0
	for _, weight := range weights {
		sum += float64(weight)
	}
	if sum == 0 {
		return seats
	}
	// Nobody ends up with less than this, so a huge total takes no longer than a small one.
	left := total
	for i, weight := range weights {
		seats[i] = max(int64(float64(weight)/sum*float64(total-int64(len(weights))))-1, 0)
		left -= seats[i]
	}
	claim := func(i int) float64 { return float64(weights[i]) / float64(2*seats[i]+1) }
	for range min(left, int64(4*len(weights))) {
		best := 0
		for i := range weights {
			if cmp.Or(cmp.Compare(claim(i), claim(best)), cmp.Compare(seats[best], seats[i])) > 0 {
				best = i
			}
		}
		seats[best]++
	}
	return seats
}
