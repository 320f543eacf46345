package effect

import (
	"encoding/json"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/remit/remit/internal/call"
	"github.com/remit/remit/internal/effect/target"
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

// parseDecimal reads a number of a size that money can have, and counts its decimal places.
func parseDecimal(digits string) (value *big.Rat, decimals int, ok bool) {
	const limit = 60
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
