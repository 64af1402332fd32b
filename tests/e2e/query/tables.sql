-- Statements in the shapes that BI tools write, one a line. Each must give rows on the demo.

-- Metabase
SELECT "Справочник"."Товары"."Код" AS "Код", SUBSTRING("Справочник"."Товары"."Наименование", 1, 1234) AS "substring1" FROM "Справочник"."Товары" LIMIT 10000
SELECT TRUE AS "_", count(*) FROM {goods} WHERE 1 <> 1
SELECT DATE_TRUNC('month', "s"."Период") AS "Период", SUM("s"."Сумма") AS "sum" FROM {sales} "s" GROUP BY DATE_TRUNC('month', "s"."Период") ORDER BY DATE_TRUNC('month', "s"."Период") ASC
SELECT CAST((CAST(DATE_TRUNC('week', CAST(("Период" + INTERVAL '1 day') AS timestamp)) AS timestamp) + INTERVAL '-1 day') AS date) AS "w", COUNT(*) FROM {sales} GROUP BY 1
SELECT CAST(extract(month from "Период") AS integer), CAST(SUM("Сумма") AS float) / NULLIF(CAST(COUNT(*) AS float), 0) FROM {sales} GROUP BY 1
SELECT count(*) FROM {sales} WHERE ("Период" >= timestamp with time zone '2026-03-01 00:00:00.000Z') AND ("Период" < date '2026-06-01') AND "Период" < CAST((NOW() + INTERVAL '900 year') AS date)
SELECT "Товары - Товар"."Артикул" AS "a", COUNT(DISTINCT "l"."Ссылка.id") FROM {lines} "l" LEFT JOIN (SELECT * FROM {goods}) AS "Товары - Товар" ON "l"."Товар.id" = "Товары - Товар"."Ссылка.id" WHERE LOWER("Товары - Товар"."Наименование") LIKE '%о%' GROUP BY "Товары - Товар"."Артикул"
SELECT FLOOR(("Сумма" / 5000.0)) * 5000.0 AS "b", COUNT(*), STDDEV_POP("Количество"), var_samp("Количество") FROM {sales} GROUP BY FLOOR(("Сумма" / 5000.0)) * 5000.0
SELECT "source"."m", SUM(SUM("source"."Сумма")) OVER (ORDER BY "source"."m" ASC ROWS UNBOUNDED PRECEDING) FROM (SELECT DATE_TRUNC('quarter', "Период") AS "m", * FROM {sales}) AS "source" GROUP BY "source"."m"
SELECT CAST(extract(day from (DATE_TRUNC('day', "Дата") - DATE_TRUNC('day', timestamp '2026-06-01 10:00:00'))) AS integer), extract(epoch from ("Дата" - timestamp '2026-01-01')) FROM {orders}

-- Superset
SELECT "Товар" AS "Товар", sum("Сумма") AS "SUM(Сумма)" FROM {sales} WHERE "Период" >= TO_TIMESTAMP('2026-02-01 00:00:00.000000', 'YYYY-MM-DD HH24:MI:SS.US') AND "Период" < TO_DATE('2026-10-01', 'YYYY-MM-DD') GROUP BY "Товар" ORDER BY "SUM(Сумма)" DESC, 1 LIMIT 5
SELECT DATE_TRUNC('hour', "Период") + INTERVAL '5 minutes' * FLOOR(EXTRACT(MINUTE FROM "Период") / 5) AS t, AVG("Сумма") FROM {sales} GROUP BY 1
SELECT "Контрагент", count(*) FROM {sales} JOIN (SELECT "Товар" AS "Товар__", sum("Сумма") AS mme_inner__ FROM {sales} GROUP BY "Товар" ORDER BY mme_inner__ DESC LIMIT 3) AS series_limit ON "Товар" = "Товар__" GROUP BY 1
SELECT DISTINCT "Родитель" FROM {goods} ORDER BY "Родитель" LIMIT 100 OFFSET 1
SELECT "Код" FROM {goods} WHERE "Наименование" ILIKE '%' || 'РУЛЕТ' || '%' OR "Артикул" LIKE '%/_[%' ESCAPE '/'

-- DataLens and Power BI
SELECT CAST(DATE_TRUNC('month', CAST(t1."Дата" AS TIMESTAMP)) AS DATE) AS res_0, CAST(sum(t1."СуммаДокумента") AS DOUBLE PRECISION) AS res_1 FROM {orders} AS t1 WHERE t1."Дата" BETWEEN '2026-01-01T00:00:00'::timestamp AND '2026-08-31T23:59:59.999999'::timestamp GROUP BY res_0 ORDER BY res_0 ASC NULLS FIRST LIMIT 1000001
select "rows"."Склад" as "Склад", sum(cast("rows"."СтоимостьОстаток" as decimal)) as "a0", count(distinct("rows"."Товар")) + max(case when "rows"."Товар" is null then 1 else 0 end) from (select "_".* from {stock} "_" where "_"."КоличествоОстаток" > 0) "rows" group by "Склад" limit 1000001
select count(1) as "$Item" from {stock} "$Table"

-- Grafana
SELECT floor(extract(epoch from "Период")/604800)*604800 AS "time", sum("Сумма") FROM {sales} WHERE "Активность" AND "Период" BETWEEN '2026-01-01T00:00:00.123Z' AND '2026-12-31T23:59:59Z' GROUP BY 1 ORDER BY 1
SELECT 1 - sum("Себестоимость") / nullif(sum("Сумма"), 0), min("Период"), to_timestamp(1780000000) < max("Период") FROM {sales} WHERE "Товар.id" NOT IN ('00000000-0000-0000-0000-000000000000', 'A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11')
SELECT "Ссылка" AS __text, "Ссылка.id"::text AS __value FROM {goods} WHERE NOT "ЭтоГруппа" ORDER BY 1

-- Numbers, texts and dates
SELECT count(*) / 7, -count(*) % 7, round(avg("Сумма"), 2), trunc(sum("Сумма") / 3, 1), ceil(min("Сумма") / 7), abs(-max("Сумма")), sign(sum("Сумма")), round(sum("Сумма"), -2), (sum("Сумма") / 7)::numeric(20,3), max("Количество")::int FROM {sales}
SELECT sqrt("Цена"), power("Цена", 2), ln("Цена"), greatest("Цена", 500), least("Цена", NULL, 500), "Цена"::text::numeric FROM {prices} WHERE "Цена" > 0
SELECT upper("Ссылка"), length("Ссылка"), left("Ссылка", 3), right("Ссылка", 2), substr("Ссылка", 0, 3), substring("Ссылка" FROM 4), position('а' IN "Ссылка"), replace("Ссылка", 'р', '_'), trim(' ' || "Ссылка"), concat("Родитель", '/', "ЭтоГруппа"::text, 1.50) FROM {goods}
SELECT btrim("Наименование", 'Рм'), ltrim("Код", '0') FROM {goods}
SELECT "Код" FROM {goods} WHERE "Наименование" ~ '[0-9] м$' OR "Наименование" ~* '^к'
SELECT count(*) FROM (SELECT 2 AS n) r, {goods} WHERE n = 2
SELECT count(*) FROM {goods} a, {goods} b WHERE a."Артикул" LIKE left(b."Артикул", 2) || '%'
SELECT extract(year FROM "Дата"), extract(isoyear FROM "Дата"), extract(week FROM "Дата"), extract(dow FROM "Дата"), date_part('doy', "Дата"), extract(quarter FROM "Дата" - interval '1 month'), extract(hour FROM "Дата") FROM {orders}
SELECT to_char("Дата", 'YYYY-MM-DD HH24:MI Q YY'), "Дата"::text, date("Дата")::text, "Дата"::date + 7, "Дата"::date - date '2026-01-01', "Дата" + interval '1 year 2 months 3 hours' FROM {orders}
SELECT "ДатаРождения", extract(year FROM "ДатаРождения"), "ДатаРождения" > '0001-01-01', "ДатаРождения"::date = '1990-01-01' FROM {staff}

-- Joins, windows, subqueries and sets
SELECT p."Наименование", c."Код" FROM {goods} p FULL JOIN {goods} c ON c."Родитель.id" = p."Ссылка.id" ORDER BY 1 DESC, 2
SELECT g."Код", coalesce(s."КоличествоОстаток", 0) * p."Цена" FROM {stock} s RIGHT JOIN {goods} g ON g."Ссылка.id" = s."Товар.id" LEFT JOIN {prices} p ON p."Товар.id" = g."Ссылка.id"
SELECT o."Номер", count(*) FILTER (WHERE l."Количество" > 2), bool_or(l."Сумма" > 5000), o."СуммаДокумента" - sum(l."Сумма") FROM {orders} o JOIN {lines} l USING ("Ссылка.id") GROUP BY o."Номер", o."СуммаДокумента" HAVING count(*) > 1
SELECT "Номер", rank() OVER (ORDER BY "СуммаДокумента" DESC), lag("СуммаДокумента", 1, 0) OVER w, lead("Ссылка.id", 2) OVER w, first_value("Склад") OVER w, "СуммаДокумента" / sum("СуммаДокумента") OVER (PARTITION BY "Контрагент") FROM {orders} WINDOW w AS (ORDER BY "Дата", "Номер")
SELECT "Код", row_number() OVER (ORDER BY "Родитель", "Код"), count(*) OVER () FROM {goods}
SELECT g."Код", (SELECT max("Сумма") FROM {sales} WHERE "Товар.id" = g."Ссылка.id") FROM {goods} g WHERE EXISTS (SELECT * FROM {lines} WHERE "Товар.id" = g."Ссылка.id" AND "Количество" > 3)
SELECT "Код" FROM {goods} WHERE "Ссылка.id" NOT IN (SELECT "Товар.id" FROM {sales}) AND ("Код", "Ссылка") IN (SELECT "Код", "Наименование" FROM {goods})
SELECT (SELECT "Артикул" FROM {goods} WHERE "Ссылка.id" = "Товар.id"), sum("Сумма") FROM {sales} GROUP BY 1
WITH a AS (SELECT * FROM {sales}), b AS (SELECT "Товар", sum("Сумма") s, max("Период") FROM a GROUP BY 1) SELECT * FROM (WITH c AS (SELECT avg(s) m FROM b) SELECT "Товар", s FROM b, c WHERE s > m) t
WITH RECURSIVE t(id, depth, path) AS (SELECT "Ссылка.id", 0, "Наименование" FROM {goods} WHERE "Родитель" IS NULL UNION ALL SELECT g."Ссылка.id", depth + 1, path || '/' || g."Наименование" FROM {goods} g JOIN t ON g."Родитель.id" = t.id) SELECT depth, path FROM t
SELECT "Товар", 1 FROM {stock} UNION SELECT "Товар", NULL FROM {prices} EXCEPT SELECT "Наименование", 1 FROM {goods} WHERE "Код" LIKE '%1' ORDER BY 1, 2 OFFSET 2
SELECT count(*), sum(n) FROM (SELECT "Товар", "Сумма" n FROM {sales} UNION ALL SELECT "Склад", NULL FROM {stock}) t
SELECT count(*) FROM (SELECT sum("Сумма") FROM {sales}) t
SELECT v.n, length(string_agg("Код", ', ')) FROM {goods}, (VALUES (1), (2.5)) v(n) GROUP BY 1
SELECT "Регистратор", "Регистратор.id", CASE WHEN sum("Сумма") > 20000 THEN 'много' END, sum("Сумма") > 20000 FROM {sales} GROUP BY 1, 2
