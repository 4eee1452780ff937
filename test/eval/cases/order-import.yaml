language: python
kind: error-handling
title: "Keep importing when one order is rejected"
description: |
  One bad order used to abort the whole partner feed. Rejected orders are now skipped and
  returned with the reason, so that the partner can correct them and send them again.
base:
  shop/db.py: |
    import sqlite3

    SCHEMA = """
    CREATE TABLE IF NOT EXISTS products (sku TEXT PRIMARY KEY, stock INTEGER NOT NULL CHECK (stock >= 0));
    CREATE TABLE IF NOT EXISTS orders (id TEXT PRIMARY KEY, customer TEXT NOT NULL);
    CREATE TABLE IF NOT EXISTS lines (
        order_id TEXT NOT NULL REFERENCES orders,
        sku TEXT NOT NULL REFERENCES products,
        quantity INTEGER NOT NULL CHECK (quantity > 0)
    );
    """


    def connect(path):
        db = sqlite3.connect(path)
        db.execute("PRAGMA foreign_keys = ON")
        db.executescript(SCHEMA)
        return db
  shop/orders.py: |
    def place(db, order):
        db.execute("INSERT INTO orders VALUES (?, ?)", (order["id"], order["customer"]))
        for sku, quantity in order["lines"]:
            db.execute("INSERT INTO lines VALUES (?, ?, ?)", (order["id"], sku, quantity))
            db.execute("UPDATE products SET stock = stock - ? WHERE sku = ?", (quantity, sku))


    def pick_list(db):
        return db.execute("SELECT order_id, sku, quantity FROM lines ORDER BY sku").fetchall()
  shop/feed.py: |
    from .orders import place


    def import_feed(db, orders):
        imported = 0
        with db:
            for order in orders:
                place(db, order)
                imported += 1
        return {"imported": imported}
  shop/cli.py: |
    import json
    import sys

    from .db import connect
    from .feed import import_feed


    def main(database, feed):
        with open(feed) as handle:
            orders = json.load(handle)
        print(json.dumps(import_feed(connect(database), orders)))


    if __name__ == "__main__":
        main(*sys.argv[1:])
change:
  shop/feed.py: |
    import sqlite3

    from .orders import place


    def import_feed(db, orders):
        imported = 0
        rejected = []
        with db:
            for order in orders:
                try:
                    place(db, order)
                except sqlite3.IntegrityError as error:
                    rejected.append({"id": order["id"], "reason": str(error)})
                else:
                    imported += 1
        return {"imported": imported, "rejected": rejected}
expected:
  - path: shop/feed.py
    quote: "except sqlite3.IntegrityError as error:"
    also: ["place(db, order)", 'rejected.append({"id": order["id"], "reason": str(error)})', "try:"]
    severity: blocking
    why: "An order whose second line fails is reported as rejected, but its order row, first line and stock deduction are committed, and sending it again hits the primary key."
proof:
  files:
    proof.py: |
      def check(ok, message):
          if not ok:
              print("BUG:", message)
              raise SystemExit(1)


      import sqlite3
      from contextlib import suppress
      from shop.db import connect
      from shop.feed import import_feed
      from shop.orders import pick_list

      db = connect(":memory:")
      with db:
          db.execute("INSERT INTO products VALUES ('mug', 10)")
      with suppress(sqlite3.IntegrityError):
          import_feed(db, [{"id": "A1", "customer": "c1", "lines": [["mug", 2], ["unknown", 1]]}])
      check(not pick_list(db), f"the rejected order is on the pick list: {pick_list(db)}")
  run: python3 proof.py
