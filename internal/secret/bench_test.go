package secret

import (
	"fmt"
	"strings"
	"testing"
)

func benchmarkFind(b *testing.B, name, unit string, size int) {
	text := strings.Repeat(unit, size/len(unit)+1)[:size]
	b.Run(name, func(b *testing.B) {
		b.SetBytes(int64(size))
		for b.Loop() {
			Find(text)
		}
	})
}

func BenchmarkFind(b *testing.B) {
	const prose = "The committee met on Tuesday to consider the second draft, and agreed that a shorter version would go out by Friday.\n"
	benchmarkFind(b, "short", prose, 100)
	benchmarkFind(b, "prose", prose, 1<<20)
	benchmarkFind(b, "code", "func (c *Cache) Get(key string) (Item, error) {\n\tc.mu.Lock()\n\tdefer c.mu.Unlock()\n\treturn c.load(ctx, c.items[key])\n}\n", 1<<20)
	benchmarkFind(b, "JSON", `{"id":4821,"title":"Fix the build","url":"https://example.com/issues/4821","labels":["bug"],"state":"open"},`, 1<<20)
}

var adversarial = []string{
	"password=", "password: a ", `token="`, "token=a(", "token=/", "key", "-----BEGIN ", beginKey, endKey, "://a:", "eyJ-", "eyJaaaaaaaaaaaa.",
	"sk-", "xoxb-", "curl -", "mysql -p", "Bearer ", "cookie:a=b;", "cookie=", "identified by ", "?sig=", "password ", "pass:", "@tcp(",
	"token:", "--token=", "?sig=A1b2C3", "?key=A1b2C3", "<token>", "token=sk-A1", "glpat-A1", "-pcurl -ua:", "SECRET=eyJ",
	"token-AK" + "IA7A7A7A7A7A7A7A7A.token=",
}

// Each text is measured at two sizes: the same throughput shows a linear cost.
func BenchmarkAdversarial(b *testing.B) {
	for _, unit := range adversarial {
		for _, megabytes := range []int{1, 8} {
			benchmarkFind(b, fmt.Sprintf("%.16s/%dMB", unit, megabytes), unit, megabytes<<20)
		}
	}
}

func BenchmarkMaskValue(b *testing.B) {
	value := decode(b, `{"path": "/home/ops/notes/todo.txt", "head": 20, "encoding": "utf-8"}`)
	for b.Loop() {
		MaskValue(value)
	}
}
