package secret

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"
)

func testIndex(values ...string) *Index {
	printer := NewPrinter(func(parts ...[]byte) string { return fmt.Sprintf("%x", sha256.Sum256(bytes.Join(parts, nil))) })
	var prints []Print
	for _, value := range values {
		if one, ok := printer.Print(value); ok {
			prints = append(prints, one)
		}
	}
	return printer.Index(prints)
}

func TestIndexFindsEncodings(t *testing.T) {
	const password = "plum walrus&7731?>"
	b64 := func(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) }
	long := b64(strings.Repeat("A=1\n", 13) + password + "\n")
	x := testIndex(password)
	for _, encoded := range []string{
		password, "x" + password + "y", b64(password), b64("a" + password), b64("ab" + password + "c"), "https://example.com/p/" + b64(password),
		base64.RawURLEncoding.EncodeToString([]byte(password)), long[:76] + "\r\n" + long[76:],
		fmt.Sprintf("%x", password), fmt.Sprintf("id=a%X", password), fmt.Sprintf("% x", password),
		url.QueryEscape(password), "100%" + url.PathEscape(password), url.QueryEscape(b64(password)), b64(b64(password)), b64(fmt.Sprintf("%x", password)),
	} {
		text := "Here it is, " + encoded + ", thanks"
		hits := x.Find(text)
		if len(hits) == 0 {
			t.Errorf("missed in %q", text)
		}
		for _, hit := range hits {
			if len(x.Find(text[hit.Start:hit.End])) == 0 {
				t.Errorf("%q is not where it is in %q", text[hit.Start:hit.End], text)
			}
		}
	}
}

func TestIndexLeavesInnocentText(t *testing.T) {
	x := testIndex("plum-walrus-7731", "swordfish", "904177", "postgres", "3000")
	if hits := x.Find("plum-walrus-7730 swordfishes 19041770 use postgres on port 3000"); len(hits) > 0 {
		t.Error(hits)
	}
	if hits := x.Find("It is 'swordfish'."); len(hits) == 0 {
		t.Error("missed a word that stands alone")
	}
}

func TestHarvest(t *testing.T) {
	const token = "ghp_" + "Zk3vQ8rT1mXw5LcN7bYd2HsF9jGp4AeU6oKi"
	text := func(s string) any { return map[string]any{"type": "text", "text": s} }
	for _, c := range []struct {
		value          any
		credentialFile bool
		want           []string // values, each with any host
	}{
		{text("PORT=3000\nBUILD=9f86d081884c7d659a2feaa0c55ad015\nDB_PASS=plum-walrus-7731\n"), true, []string{"plum-walrus-7731"}},
		{text("export SMTP_PASSWORD='&two words' # staging\r\nAPI_TOKEN=${TOKEN}"), true, []string{"&two words"}},
		{text("db.example.com:5432:shop:app:teal:otter"), true, []string{"teal:otter db.example.com"}},
		{text("teal-otter-4410\n"), true, []string{"teal-otter-4410"}},
		{text("teal-otter-4410\n"), false, nil},
		{text("password: dGVhbC1vdHRlcg=="), true, []string{"dGVhbC1vdHRlcg==", "teal-otter"}},
		{text("see postgres://app:teal-otter-4410@DB.example.com:5432/shop"), false, []string{"teal-otter-4410 db.example.com"}},
		{map[string]any{"user": map[string]any{"password": "two words"}, "nextPageToken": "Q8rT1mXw5LcN7bYd"}, false, []string{"two words"}},
		{map[string]any{"blob": base64.StdEncoding.EncodeToString([]byte("key " + token))}, false, []string{token}},
		{text("/**\n * password: 'tealotter',\n */"), false, nil},
		{text("/** Login. */\n * password: 'tealotter',"), false, []string{"tealotter"}},
		{text("/**\n * password: 'teal-otter-4410',\n */"), false, []string{"teal-otter-4410"}},
		{text(`password: "aaaaaaaa", env: "DB_PASS="+password+"\n", token: onLastEventIdUpdate,`), false, nil},
		{text("Authorization: Basic " + base64.StdEncoding.EncodeToString([]byte("Aladdin:open sesame"))), false, nil},
		{text("def get(url):\n  \"\"\"Sends ?access_token=k4fch2345sdf\n"), false, nil},
		{text("URL = \"\"\"?access_token=k4fch2345sdf\n"), false, []string{"k4fch2345sdf"}},
		{text("?ssl=on&require_auth=scram-sha-256"), false, nil},
		{text("DB_PASS=opensesame"), true, []string{"opensesame"}},
		{text(strings.Repeat("Zk3vQ8rT", 9) + "/ABSK" + strings.Repeat("Zk3vQ8rT", 20)), false, nil},
		{map[string]any{token: true}, false, []string{token}},
	} {
		var got []string
		for _, found := range Harvest(c.value, c.credentialFile) {
			got = append(got, strings.TrimSpace(found.Value+" "+found.Host))
		}
		if got = slices.Compact(slices.Sorted(slices.Values(got))); !slices.Equal(got, c.want) {
			t.Errorf("%v: got %q, want %q", c.value, got, c.want)
		}
	}
}

func FuzzIndex(f *testing.F) {
	f.Add("a%4", "QUJD\n")
	f.Fuzz(func(t *testing.T, before, after string) {
		const password = "plum-walrus-7731"
		x := testIndex(password)
		for _, form := range []string{password, base64.StdEncoding.EncodeToString([]byte(password + "\n\n")), fmt.Sprintf("%x", password)} {
			if text := before + form + after; len(x.Find(text)) == 0 {
				t.Errorf("missed in %q", text)
			}
		}
		Harvest(map[string]any{"text": before, after: before}, true)
	})
}

func BenchmarkIndexFind(b *testing.B) {
	x, text := testIndex("plum-walrus-7731"), strings.Repeat("The quarterly report lists 42 outstanding orders. ", 2000)
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		x.Find(text)
	}
}
