package trail

import (
	"math/big"
	"slices"
	"time"
)

// slicesPerPeriod bounds a total's size. A charge counts for its period and for at most one slice longer.
const slicesPerPeriod = 60

// A Total is a running sum of charges, oldest first. Totals are stored, so their JSON form lasts.
type Total []Slice

// A Slice is the charges made in a short time that ends at Until.
type Slice struct {
	Until  time.Time `json:"until"`
	Amount *big.Rat  `json:"amount"`
}

// Sum adds up the charges in the period up to now, and any that a clock set back has left in the future.
func (t Total) Sum(period time.Duration, now time.Time) *big.Rat {
	sum := new(big.Rat)
	for _, slice := range t.within(period, now) {
		sum.Add(sum, slice.Amount)
	}
	return sum
}

// Plus returns the total with one more charge. A negative amount earns nothing back.
func (t Total) Plus(amount *big.Rat, period time.Duration, now time.Time) Total {
	next, amount := t.within(period, now), new(big.Rat).Abs(amount)
	if last := len(next) - 1; last >= 0 && now.Before(next[last].Until) {
		next[last].Amount = amount.Add(amount, next[last].Amount)
		return next
	}
	return append(next, Slice{Until: now.Add(period / slicesPerPeriod), Amount: amount})
}

func (t Total) within(period time.Duration, now time.Time) Total {
	return slices.DeleteFunc(slices.Clone(t), func(s Slice) bool { return now.Sub(s.Until) >= period })
}
