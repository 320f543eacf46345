-- +goose Up

-- The ledger. An append touches one row and no index.
CREATE TABLE entries (
    seq    INTEGER PRIMARY KEY, -- the position, counted from 1
    hashes BLOB NOT NULL,       -- the entry's hash, then that of each subtree which it completes
    entry  TEXT NOT NULL,       -- JSON, exactly as hashed
    body   BLOB                 -- NULL if there was none, or once pruned
);

CREATE TABLE records (
    kind    TEXT NOT NULL,
    key     BLOB NOT NULL,
    expires BIGINT NOT NULL, -- microseconds since 1970
    value   BLOB NOT NULL,   -- encrypted
    PRIMARY KEY (kind, key)
);

-- Exactly one row.
CREATE TABLE head (
    key_id     TEXT NOT NULL,            -- tells whether a key file belongs to this database
    checkpoint TEXT NOT NULL,            -- the latest signed checkpoint
    exports    BIGINT NOT NULL DEFAULT 0 -- how many checkpoints have been handed out
);
