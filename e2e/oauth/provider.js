// An OAuth server on loopback, which prints its issuer and gives JWT access tokens for client credentials.
import { generateKeyPairSync } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import Provider from 'oidc-provider';

const type = 'agiright_agent_action';
const client = (id) => ({
  client_id: id,
  client_secret: 'test',
  grant_types: ['client_credentials'],
  redirect_uris: [],
  response_types: [],
  authorization_details_types: [type],
});

const server = createServer().listen(0, '127.0.0.1');
await once(server, 'listening');
const issuer = `http://127.0.0.1:${server.address().port}`;

const provider = new Provider(issuer, {
  clients: ['agent', 'admin', 'brief'].map(client),
  jwks: { keys: [generateKeyPairSync('rsa', { modulusLength: 2048 }).privateKey.export({ format: 'jwk' })] },
  ttl: { ClientCredentials: (_ctx, _token, { clientId }) => (clientId === 'brief' ? 1 : 600) },
  extraTokenClaims: (_ctx, { clientId }) => ({ teams: clientId === 'admin' ? ['ops'] : [] }),
  features: {
    devInteractions: { enabled: false },
    clientCredentials: { enabled: true },
    resourceIndicators: {
      enabled: true,
      getResourceServerInfo: (_ctx, audience) => ({ audience, scope: '', accessTokenFormat: 'jwt' }),
    },
    richAuthorizationRequests: {
      enabled: true,
      types: { [type]: { validate() {} } },
      authorizationDetailsForAccessToken: ({ oidc }) => JSON.parse(oidc.params.authorization_details),
      authorizationDetailsForGrantSource: () => undefined,
      authorizationDetailsForIntrospection: () => undefined,
    },
  },
});
server.on('request', provider.callback());
console.log(`issuer ${issuer}`);
