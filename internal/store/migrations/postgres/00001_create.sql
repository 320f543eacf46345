-- +goose Up

-- The ledger.
CREATE TABLE entries (
    seq    BIGINT PRIMARY KEY, -- the position, counted from 1
    hashes BYTEA NOT NULL,     -- the entry's hash, then that of each subtree which it completes
    entry  TEXT NOT NULL,      -- JSON, exactly as hashed
    body   BYTEA               -- NULL if there was none, or once pruned
);

CREATE TABLE records (
    kind    TEXT NOT NULL,
    key     BYTEA NOT NULL,
    expires BIGINT NOT NULL, -- microseconds since 1970
    value   BYTEA NOT NULL,  -- encrypted
    PRIMARY KEY (kind, key)
);

-- Exactly one row.
CREATE TABLE head (
    key_id     TEXT NOT NULL,             -- tells whether a key belongs to this database
    checkpoint TEXT NOT NULL,             -- the latest signed checkpoint
    exports    BIGINT NOT NULL DEFAULT 0, -- how many checkpoints have been handed out
    secret     TEXT,                      -- the key, or NULL if it is kept outside
    changes    BIGINT[] NOT NULL          -- the records that changed last, by which writers keep their caches
);
