-- Logins belong to the cluster, and their rights to each database.
DO $$
BEGIN
    IF to_regrole('reader') IS NULL THEN
        CREATE ROLE reader LOGIN;
        ALTER ROLE reader SET temp_file_limit = '512MB';
        CREATE ROLE writer LOGIN;
        CREATE ROLE tls_reader LOGIN IN ROLE reader;
        CREATE ROLE password_reader LOGIN PASSWORD 'correct-horse-battery' IN ROLE reader;
    END IF;
END $$;

-- These cover the tables that a test adds, too.
ALTER DEFAULT PRIVILEGES IN SCHEMA public GRANT SELECT ON TABLES TO reader, writer;
REVOKE CREATE ON SCHEMA public FROM PUBLIC;
