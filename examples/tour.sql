-- A tour of Serac. Run it with:  ./dev run sql -f examples/tour.sql

CREATE NAMESPACE IF NOT EXISTS tour;
DROP TABLE IF EXISTS tour.orders PURGE;

-- Partitioning is hidden: queries filter on ordered_at, and need not know about months.
CREATE TABLE tour.orders (
  id         bigint NOT NULL,
  ordered_at timestamp,
  country    string,
  amount     decimal(9, 2)
) PARTITIONED BY (month(ordered_at));

-- Each INSERT is one atomic commit, and leaves a snapshot.
INSERT INTO tour.orders
SELECT i,
       TIMESTAMP '2025-01-01' + to_seconds(i * 25),
       ['DE', 'FR', 'JP', 'US', 'US'][i % 5 + 1],
       (i * 7919 % 20000) / 100
FROM range(300000) AS generated(i);

SET VARIABLE first_quarter = (SELECT snapshot_id FROM tour.orders.snapshots);

INSERT INTO tour.orders VALUES
  (300000, '2025-04-01 09:30:00', 'JP', 120.00),
  (300001, '2025-04-02 17:05:00', 'DE', 42.50);

-- Queries are DuckDB's SQL. This one reads a single file.
SELECT country, count(*) AS orders, sum(amount) AS revenue
FROM tour.orders
WHERE ordered_at >= '2025-02-01' AND ordered_at < '2025-03-01'
GROUP BY country
ORDER BY revenue DESC;

-- Time travel: the table as it was, and as it is.
SELECT 'first snapshot' AS version, count(*) AS orders, max(ordered_at) AS latest
FROM tour.orders VERSION AS OF getvariable('first_quarter')
UNION ALL
SELECT 'now', count(*), max(ordered_at)
FROM tour.orders;

-- A table's metadata are tables too.
SELECT snapshot_id, committed_at, operation, summary['added-records'] AS added
FROM tour.orders.snapshots;

SELECT file_path.split('/')[-2] AS folder, record_count, file_size_in_bytes
FROM tour.orders.files
ORDER BY folder;
