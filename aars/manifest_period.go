package aars

import (
	"cmp"
	"errors"
	"strconv"
	"strings"
	"time"
)

// A Period is the time over which a limit is totalled, written as 30m, 24h or 7d.
type Period time.Duration

const day = 24 * time.Hour

func periodUnits() map[string]time.Duration {
	return map[string]time.Duration{
		"m": time.Minute, "min": time.Minute, "minute": time.Minute, "h": time.Hour, "hour": time.Hour,
		"d": day, "day": day, "w": 7 * day, "week": 7 * day,
	}
}

func (p Period) String() string {
	switch d := time.Duration(p); {
	case d%day == 0 && d > day:
		return strconv.Itoa(int(d/day)) + "d"
	case d%time.Hour == 0:
		return strconv.Itoa(int(d/time.Hour)) + "h"
	default:
		return strconv.Itoa(int(d/time.Minute)) + "m"
	}
}

// MarshalText implements [encoding.TextMarshaler].
func (p Period) MarshalText() ([]byte, error) { return []byte(p.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler]. It also reads words, such as "day" and "2 weeks".
func (p *Period) UnmarshalText(text []byte) error {
	whole := strings.ToLower(strings.TrimSpace(string(text)))
	word := strings.TrimLeft(whole, "0123456789")
	count, err := strconv.Atoi(cmp.Or(strings.TrimSuffix(whole, word), "1"))
	if word = strings.TrimSpace(word); word != "ms" {
		word = strings.TrimSuffix(word, "s")
	}
	unit, known := periodUnits()[word]
	if err != nil || !known || count < 1 || count > int(366*day/unit) {
		return errors.New("write a period of a minute to a year, such as 30m, 24h or 7d")
	}
	*p = Period(time.Duration(count) * unit)
	return nil
}
