package secret

import "strings"

// A shape is a credential that its issuer marks with a prefix.
type shape struct {
	prefix   string
	body     charset
	min, max int // the length of the body; max is 0 if there is none
	kind     string
}

// Where prefixes overlap, the earlier row names the kind.
var shapes = [...]shape{
	{"AKIA", upper | digit, 16, 16, "AWS access key"},
	{"ASIA", upper | digit, 16, 16, "AWS access key"},
	{"ABSK", base64, 100, 0, "AWS Bedrock key"},
	{"ghp_", alnum, 30, 0, "GitHub token"},
	{"gho_", alnum, 30, 0, "GitHub token"},
	{"ghu_", alnum, 30, 0, "GitHub token"},
	{"ghs_", alnum, 30, 0, "GitHub token"},
	{"ghr_", alnum, 30, 0, "GitHub token"},
	{"github_pat_", identifier, 36, 0, "GitHub token"},
	{"glpat-", dotted, 20, 0, "GitLab token"},
	{"gldt-", dotted, 20, 0, "GitLab token"},
	{"glrt-", dotted, 20, 0, "GitLab token"},
	{"glptt-", dotted, 20, 0, "GitLab token"},
	{"glcbt-", dotted, 20, 0, "GitLab token"},
	{"gloas-", dotted, 20, 0, "GitLab token"},
	{"xoxb-", urlSafe, 20, 0, "Slack token"},
	{"xoxp-", urlSafe, 20, 0, "Slack token"},
	{"xoxa-", urlSafe, 20, 0, "Slack token"},
	{"xoxc-", urlSafe, 20, 0, "Slack token"},
	{"xoxe-", urlSafe, 20, 0, "Slack token"},
	{"xoxr-", urlSafe, 20, 0, "Slack token"},
	{"xoxs-", urlSafe, 20, 0, "Slack token"},
	{"xapp-", urlSafe, 30, 0, "Slack token"},
	{"hooks.slack.com/services/", alnum | plusSlash, 30, 0, "Slack webhook"},
	{"hooks.slack.com/workflows/", alnum | plusSlash, 30, 0, "Slack webhook"},
	{"hooks.slack.com/triggers/", alnum | plusSlash, 30, 0, "Slack webhook"},
	{"discord.com/api/webhooks/", urlSafe | plusSlash, 60, 0, "Discord webhook"},
	{"discordapp.com/api/webhooks/", urlSafe | plusSlash, 60, 0, "Discord webhook"},
	{"api.telegram.org/bot", urlSafe | symbol, 40, 0, "Telegram bot token"},
	{"sk_live_", alnum, 16, 0, "Stripe key"},
	{"sk_test_", alnum, 16, 0, "Stripe key"},
	{"rk_live_", alnum, 16, 0, "Stripe key"},
	{"rk_test_", alnum, 16, 0, "Stripe key"},
	{"whsec_", base64, 24, 0, "webhook signing secret"},
	{"sk-ant-", urlSafe, 24, 0, "Anthropic key"},
	{"sk-proj-", urlSafe, 20, 0, "OpenAI key"},
	{"sk-svcacct-", urlSafe, 20, 0, "OpenAI key"},
	{"sk-admin-", urlSafe, 20, 0, "OpenAI key"},
	{"sk-or-v1-", alnum, 32, 0, "OpenRouter key"},
	{"sk-", alnum, 48, 48, "OpenAI key"},
	{"sk-", alnum, 24, 0, kindAPIKey},
	{"gsk_", alnum, 48, 0, "Groq key"},
	{"xai-", alnum, 60, 0, "xAI key"},
	{"pplx-", alnum, 40, 0, "Perplexity key"},
	{"r8_", alnum, 37, 37, "Replicate token"},
	{"hf_", alnum, 30, 40, "Hugging Face token"},
	{"AIza", urlSafe, 35, 35, "Google API key"},
	{"GOCSPX-", urlSafe, 24, 0, "Google client secret"},
	{"ya29.", dotted, 30, 0, "Google access token"},
	{"npm_", alnum, 36, 0, "npm token"},
	{"pypi-AgE", urlSafe, 40, 0, "PyPI token"},
	{"rubygems_", hex, 48, 48, "RubyGems key"},
	{"dckr_pat_", urlSafe, 24, 0, "Docker Hub token"},
	{"SG.", dotted, 60, 72, "SendGrid key"},
	{"xkeysib-", urlSafe, 64, 0, "Brevo key"},
	{"hvs.", urlSafe, 24, 0, "Vault token"},
	{"hvb.", urlSafe, 24, 0, "Vault token"},
	{"hvr.", urlSafe, 24, 0, "Vault token"},
	{"AGE-SECRET-KEY-1", upper | digit, 58, 0, "age key"},
	{"AGE-SECRET-KEY-PQ-1", upper | digit, 58, 0, "age key"},
	{"dop_v1_", hex, 64, 64, "DigitalOcean token"},
	{"doo_v1_", hex, 64, 64, "DigitalOcean token"},
	{"dapi", hex, 32, 32, "Databricks token"},
	{"dp.pt.", alnum, 40, 0, "Doppler token"},
	{"dp.st.", dotted, 40, 0, "Doppler token"},
	{"shpat_", hex, 32, 32, "Shopify token"},
	{"shpss_", hex, 32, 32, "Shopify token"},
	{"shpca_", hex, 32, 32, "Shopify token"},
	{"sq0atp-", urlSafe, 22, 0, "Square token"},
	{"sq0csp-", urlSafe, 40, 0, "Square token"},
	{"lin_api_", alnum, 40, 0, "Linear key"},
	{"ntn_", alnum, 40, 0, "Notion token"},
	{"figd_", urlSafe, 36, 0, "Figma token"},
	{"ATATT3", urlSafe | equals, 100, 0, "Atlassian token"},
	{"PMAK-", hex | dash, 59, 59, "Postman key"},
	{"glsa_", identifier, 41, 41, "Grafana token"},
	{"glc_", base64, 32, 0, "Grafana token"},
	{"sntrys_", base64 | underscore, 60, 0, "Sentry token"},
	{"sntryu_", hex, 64, 64, "Sentry token"},
	{"sbp_", hex, 40, 40, "Supabase token"},
	{"sb_secret_", urlSafe, 24, 0, "Supabase key"},
	{"pscale_tkn_", urlSafe, 32, 0, "PlanetScale token"},
	{"pscale_pw_", urlSafe, 32, 0, "PlanetScale password"},
	{"nfp_", alnum, 36, 0, "Netlify token"},
	{"pul-", hex, 40, 40, "Pulumi token"},
	{"tskey-", urlSafe, 30, 0, "Tailscale key"},
	{"ops_eyJ", base64 | urlSafe, 100, 0, "1Password token"},
	// An anchor has three bytes, so these take in a key's first digit.
	{"SK0", hex, 31, 31, twilio}, {"SK1", hex, 31, 31, twilio}, {"SK2", hex, 31, 31, twilio}, {"SK3", hex, 31, 31, twilio},
	{"SK4", hex, 31, 31, twilio}, {"SK5", hex, 31, 31, twilio}, {"SK6", hex, 31, 31, twilio}, {"SK7", hex, 31, 31, twilio},
	{"SK8", hex, 31, 31, twilio}, {"SK9", hex, 31, 31, twilio}, {"SKa", hex, 31, 31, twilio}, {"SKb", hex, 31, 31, twilio},
	{"SKc", hex, 31, 31, twilio}, {"SKd", hex, 31, 31, twilio}, {"SKe", hex, 31, 31, twilio}, {"SKf", hex, 31, 31, twilio},
}

const twilio = "Twilio key"

func (s *scanner) shaped(sh *shape, start int) {
	text := s.text
	if !strings.HasPrefix(text[start:], sh.prefix) || !startsWord(text, start) {
		return
	}
	body := start + len(sh.prefix)
	end := sh.body.skip(text, body, maxJudged)
	if n := end - body; n < sh.min || sh.max > 0 && (n > sh.max || alnum.has(at(text, end))) {
		return
	}
	if head := text[body:end]; isBlanked(head) || isWords(head) {
		return
	}
	end = dot.skipBack(text, sh.body.skip(text, end, len(text)), 3)
	if strings.Contains(sh.prefix, "/") {
		start = body // an approver must see the host
	}
	s.add(start, end, sh.kind)
}

// isWords reports whether the body of a token is words in one case, as in
// xoxb-put-the-bot-token-here.
func isWords(body string) bool {
	set := classesOf(body)
	return set&digit == 0 && set&letter != letter && set&(dash|underscore|dot) != 0
}

// jwt reads a signed or encrypted JSON web token.
func (s *scanner) jwt(start int) {
	text := s.text
	if start < s.jwtEnd || !strings.HasPrefix(text[start:], "eyJ") || !startsWord(text, start) {
		return
	}
	header := urlSafe.skip(text, start, len(text))
	s.jwtEnd = header
	if header-start < 12 || at(text, header) != '.' {
		return
	}
	payload := urlSafe.skip(text, header+1, len(text))
	if at(text, payload) != '.' || urlSafe.skip(text, payload+1, 10) < payload+11 {
		return
	}
	s.add(start, dot.skipBack(text, dotted.skip(text, payload, len(text)), 3), "JSON web token")
}

// keyBlock reads the body of a PEM or PGP private key, whose header ends near i.
// Only lines that look like key material are matched, whatever lies between
// them: escapes, line numbers, string concatenation or commands.
func (s *scanner) keyBlock(i int) {
	const (
		maxGap  = 200 // room for headers such as DEK-Info
		minLine = 20
	)
	text := s.text
	if strings.HasPrefix(text[i:], " BLOCK") {
		i += len(" BLOCK")
	}
	if !strings.HasPrefix(text[i:], "-----") || !strings.Contains(text[max(0, i-40):i], "BEGIN ") {
		return
	}
	i += len("-----")
	afterLine := false
	for last := i; i < len(text) && i-last < maxGap && !strings.HasPrefix(text[i:], "-----"); {
		end := keyLineEnd(text, i)
		if end == i {
			i++
			if escapedSpace(text, i-1) {
				i++
			}
			continue
		}
		line := text[i:end]
		if isKeyMaterial(line) && (len(line) >= minLine || afterLine && closesBlock(text, end)) {
			s.add(i, end, kindPrivateKey)
			last, afterLine = end, true
		}
		i = end
	}
}

// keyLineEnd returns the end of the base64 at s[i], in which JSON may spell a slash \/.
func keyLineEnd(s string, i int) int {
	for {
		i = base64.skip(s, i, len(s))
		if !strings.HasPrefix(s[i:], `\/`) {
			return i
		}
		i += 2
	}
}

// isKeyMaterial tells base64 from the name or path of a command by its capitals.
func isKeyMaterial(line string) bool {
	capitals := 0
	for i := range len(line) {
		if upper.has(line[i]) {
			capitals++
		}
	}
	return (capitals*8 >= len(line) || strings.HasSuffix(line, "=")) && !strings.Contains(line, "/bin/")
}

// closesBlock reports whether a key block, or the text, ends soon after s[:i].
func closesBlock(s string, i int) bool {
	return i == len(s) || strings.Contains(s[i:min(len(s), i+32)], "-----END")
}
