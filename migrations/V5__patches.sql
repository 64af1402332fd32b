-- An edit is patches of parts, and a module's text is only one kind of them.
ALTER TABLE edit_modules RENAME TO edit_patches;
ALTER TABLE edit_patches RENAME COLUMN row_name TO part_key;
ALTER TABLE edit_patches RENAME COLUMN row_version TO part_version;
-- Deflated.
ALTER TABLE edit_patches RENAME COLUMN text_before TO content_before;
ALTER TABLE edit_patches RENAME COLUMN text_after TO content_after;
-- `module` for a module's text in UTF-8, `whole` for all of a part's bytes, or `absent`.
ALTER TABLE edit_patches ADD COLUMN kind_before TEXT NOT NULL DEFAULT 'module';
ALTER TABLE edit_patches ADD COLUMN kind_after TEXT NOT NULL DEFAULT 'module';

DROP INDEX edit_modules_by_row;
CREATE INDEX edit_patches_by_key ON edit_patches (part_key);

ALTER TABLE plans RENAME COLUMN modules TO patches;
