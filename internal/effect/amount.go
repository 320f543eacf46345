package effect

import (
	"encoding/json"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/remit/remit/internal/call"
	"github.com/remit/remit/internal/effect/target"
	"github.com/remit/remit/internal/text"
)

// A unit is what an amount is counted in.
type unit uint8

const (
	wholeUnits unit = iota
	cents
	minorUnits // the currency's smallest: cents, or whole yen
)

type amount struct {
	digits string
	unit   unit
}

func unitOf(k key, p *param) unit {
	switch {
	case slices.Contains(k, "minor"), p.mentions("smallest currency unit", "smallest unit", "minor unit"):
		return minorUnits
	case slices.Contains(k, "cent"), p.mentions("in cents", "(cents)", "in pence") && !p.mentions("not in cents"):
		return cents
	}
	return wholeUnits
}

// places returns how many decimal places separate the unit from whole units of a currency (ISO 4217).
func (u unit) places(currency string) int {
	switch {
	case u == wholeUnits:
		return 0
	case slices.Contains(strings.Fields("BIF CLP DJF GNF JPY KMF KRW PYG RWF UGX VND VUV XAF XOF XPF"), currency):
		return 0
	case u == minorUnits && slices.Contains(strings.Fields("BHD IQD JOD KWD LYD OMR TND"), currency):
		return 3
	}
	return 2
}

// total adds up a call's amounts, whatever their signs. It returns nil if there are none, or if they cannot be added.
func (f *facts) total() *call.Amount {
	currencies := target.Distinct(slices.Clone(f.currencies))
	if len(f.amounts) == 0 || len(currencies) > 1 {
		return nil
	}
	total := &call.Amount{Currency: strings.Join(currencies, "")}
	sum, decimals := new(big.Rat), 0
	for _, a := range f.amounts {
		value, written, ok := parseDecimal(a.digits)
		if !ok {
			return nil
		}
		places := a.unit.places(total.Currency)
		scale, _ := new(big.Rat).SetString("1e-" + strconv.Itoa(places))
		sum.Add(sum, value.Abs(value).Mul(value, scale))
		decimals = max(decimals, written+places)
	}
	total.Value = json.Number(sum.FloatString(decimals))
	return total
}

// showAmounts quotes amounts that cannot be added up.
func (f *facts) showAmounts() string {
	shown := make([]string, len(f.amounts))
	for i, a := range f.amounts {
		if shown[i] = quote(a.digits, 30); a.unit != wholeUnits {
			shown[i] += " minor units"
		}
		if len(f.currencies) == len(f.amounts) {
			shown[i] += " " + text.Clip(f.currencies[i], 10)
		}
	}
	return text.List(shown, 3)
}

// grouped fits a number whose commas can only part thousands. Much of the world reads 1,000 as one.
var grouped = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^[+-]?[1-9]\d{0,2}(,\d{3})+(,\d{3}|\.\d+)$`)
})

// parseDecimal reads a number of a size that money can have, and counts its decimal places.
func parseDecimal(digits string) (value *big.Rat, decimals int, ok bool) {
	const limit = 60
	if strings.Contains(digits, ",") && grouped().MatchString(digits) {
		digits = strings.ReplaceAll(digits, ",", "")
	}
	mantissa, exponent, scaled := strings.Cut(strings.ToLower(strings.TrimSpace(digits)), "e")
	power, err := strconv.Atoi(exponent)
	if len(digits) > limit || strings.Trim(mantissa, "+-.0123456789") != "" || scaled && (err != nil || power > limit || power < -limit) {
		return nil, 0, false
	}
	if value, ok = new(big.Rat).SetString(mantissa + "e" + strconv.Itoa(power)); !ok {
		return nil, 0, false
	}
	_, fraction, _ := strings.Cut(mantissa, ".")
	return value, max(len(fraction)-power, 0), true
}
