package secret

import (
	"strings"
	"testing"
)

func TestSecretKey(t *testing.T) {
	const secret = `password Password PASSWD DB_PASS dbpass PGPASSWORD pwd new_password password2 password_confirmation
		passphrase apiKey APIKey apikey X-Api-Key OPENAI_API_KEY client_secret clientSecret secret SECRET_KEY_BASE
		aws_secret_access_key privateKey token access_token refreshToken GITHUB_TOKEN _authToken Authorization
		Proxy-Authorization cookie Set-Cookie credentials auth db.password --password API_KEY_PROD SecretString`
	const harmless = `max_tokens pageToken nextPageToken next_token NextToken progressToken continuationToken key
		primary_key cache_key public_key idempotency_key author authority passenger bypass compass token_count token_type
		secret_name secretId password_file passwordHash has_password monkey keyword value tokenizer oauth api_key_id
		boarding_pass 123 _`
	for _, name := range strings.Fields(secret) {
		if !SecretKey(name) {
			t.Errorf("SecretKey(%q) = false", name)
		}
	}
	for _, name := range append(strings.Fields(harmless), "") {
		if SecretKey(name) {
			t.Errorf("SecretKey(%q) = true", name)
		}
	}
}
