-- A made-up shop: a year of orders, and what each customer has done.
-- Customers differ by degrees, as real ones do: there are no planted groups.
DO $$ BEGIN PERFORM setseed(0.5); END $$;

CREATE TABLE orders AS
WITH person AS MATERIALIZED (
    SELECT customer_id, exp(3 * random() * random() + random())::integer AS visits,
        exp(2.5 + random() + random() + random()) AS basket, 300 * random() ^ 3 AS days_away
    FROM generate_series(1, 3000) customer_id)
SELECT customer_id, current_date - 1 - (days_away + random() * (365 - days_away))::integer AS day,
    round((basket * (0.5 + random()))::numeric, 2) AS amount
FROM person, generate_series(1, visits);

CREATE MATERIALIZED VIEW customers AS
SELECT customer_id, current_date - max(day) AS days_since_order, count(*) AS orders, sum(amount) AS spend
FROM orders GROUP BY customer_id;
