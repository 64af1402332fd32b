-- The checksum that a module had when a caller last read or wrote it, or one of its routines.
CREATE TABLE seen_modules (
    base TEXT NOT NULL,
    address TEXT NOT NULL,
    -- A caller's name or, for a process that serves one client, the name and that process's id.
    caller TEXT NOT NULL,
    -- In lower case; empty for the whole module.
    routine TEXT NOT NULL,
    checksum TEXT NOT NULL,
    seen_at BIGINT NOT NULL,
    PRIMARY KEY (base, address, caller, routine)
);
CREATE INDEX seen_modules_by_time ON seen_modules (seen_at);

-- 1 if the edit dropped unapplied lines that its caller is not known to have seen.
ALTER TABLE edit_modules ADD COLUMN replaces_unseen BIGINT NOT NULL DEFAULT 0;
