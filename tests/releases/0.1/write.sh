#!/usr/bin/env bash
# Wrote files.tar.xz, with version 0.1 of the program:
#   unshare --mount --map-root-user ./write.sh PROGRAM
# Iceberg stores absolute paths, so the files are written at /srv, and open only there.
set -euo pipefail
program=$(realpath "$1")
archive=$(realpath "$(dirname "$0")")/files.tar.xz
set -o noclobber
exec 3>"$archive"
mount -t tmpfs none /srv
cd /srv

keys=(--conf encryption.kms-type=keyfile --conf encryption.keyfile=test.keys)
serac() { "$program" "$@" --warehouse warehouse "${keys[@]}"; }
"$program" keys create test "${keys[@]}"

serac sql <<'END'
CREATE NAMESPACE db;

CREATE TABLE db.v1 (id int, name string) PARTITIONED BY (truncate(10, id))
  TBLPROPERTIES ('format-version' = '1');
INSERT INTO db.v1 VALUES (1, 'a'), (2, 'b'), (11, 'c');
ALTER TABLE db.v1 RENAME COLUMN name TO label;
ALTER TABLE db.v1 ALTER COLUMN id TYPE long;
ALTER TABLE db.v1 SET TBLPROPERTIES ('write.format.default' = 'orc');
DELETE FROM db.v1 WHERE id = 2;

CREATE TABLE db.v2 (id long, day date, amount decimal(9, 2)) PARTITIONED BY (month(day))
  TBLPROPERTIES ('format-version' = '2', 'write.delete.mode' = 'merge-on-read');
INSERT INTO db.v2 VALUES (1, '2026-01-31', 1.5), (2, '2026-01-31', 2.25), (3, '2026-02-01', NULL);
ALTER TABLE db.v2 CREATE TAG first;
ALTER TABLE db.v2 CREATE BRANCH audit;
DELETE FROM db.v2 WHERE id = 2;
ALTER TABLE db.v2 SET TBLPROPERTIES ('write.format.default' = 'avro');
INSERT INTO db.v2.branch_audit VALUES (4, '2026-03-01', 4);
CALL system.compute_table_stats('db.v2');

CREATE TABLE db.v3 (id long, doc variant, tags list<string>)
  TBLPROPERTIES ('format-version' = '3', 'write.update.mode' = 'merge-on-read');
INSERT INTO db.v3 VALUES (1, '{"k": 1}'::json, ['x']), (2, '[true]'::json, []);
ALTER TABLE db.v3 ADD COLUMN rank int DEFAULT 7;
UPDATE db.v3 SET rank = 8 WHERE id = 2;

CREATE VIEW db.ids AS SELECT id FROM db.v2 WHERE amount IS NOT NULL;
CREATE MATERIALIZED VIEW db.totals AS
  SELECT day, count(*) AS n, avg(amount) AS mean FROM db.v2 GROUP BY day;

CREATE TABLE db.secret_column (id long, secret string)
  TBLPROPERTIES ('serac.encryption.columns' = 'secret', 'serac.encryption.key-id' = 'test');
INSERT INTO db.secret_column VALUES (1, 'hidden');
CREATE TABLE db.secret_table (id long, secret string)
  TBLPROPERTIES ('encryption.key-id' = 'test', 'write.delete.mode' = 'merge-on-read');
INSERT INTO db.secret_table VALUES (1, 'hidden'), (2, 'gone');
DELETE FROM db.secret_table WHERE id = 2;
END

ingest() { serac ingest --from "$1.jsonl" --into "db.$1" --no-upkeep "${@:2}"; }
printf '{"id": %s, "at": "2026-03-0%sT00:00:00Z"}\n' 1 1 2 2 >clicks.jsonl
ingest clicks --watermark at
printf '{"id": %s, "version": %s}\n' 1 1 2 1 >keyed.jsonl
ingest keyed --key id --order-by version --equality-deletes
printf '{"id": %s, "version": %s}\n' 1 5 >>keyed.jsonl
ingest keyed --order-by version --equality-deletes
serac follow db.clicks --with-existing --stop-at-end --checkpoint clicks.checkpoint

tar --create --sort=name --owner=0 --group=0 --numeric-owner --mtime=@0 -- * | xz -9e >&3
