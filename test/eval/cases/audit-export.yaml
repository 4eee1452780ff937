language: python
kind: second-round
title: "Export the audit log in pages"
description: |
  The export read the whole table at once. It now reads it a page at a time, and the API takes a page size.
base:
  audit/store.py: |
    import sqlite3


    def connect(path):
        db = sqlite3.connect(path)
        db.row_factory = sqlite3.Row
        db.execute("CREATE TABLE IF NOT EXISTS events (id INTEGER PRIMARY KEY, org, at, actor, action)")
        return db


    def events(db, org):
        return db.execute("SELECT * FROM events WHERE org = ? ORDER BY at, id", (org,)).fetchall()
  audit/record.py: |
    import time


    def record(db, org, actor, action, now=time.time):
        with db:
            db.execute(
                "INSERT INTO events (org, at, actor, action) VALUES (?, ?, ?, ?)",
                (org, int(now()), actor, action),
            )


    def prune(db, before):
        with db:
            db.execute("DELETE FROM events WHERE at < ?", (before,))
  audit/export.py: |
    import json

    from .store import events


    def export(db, org):
        for row in events(db, org):
            yield json.dumps(dict(row))
  audit/api.py: |
    from .export import export


    def get_export(db, user, query):
        if user["role"] != "admin":
            return 403, ["forbidden"]
        return 200, export(db, user["org"])
change:
  audit/store.py: |
    import sqlite3


    def connect(path):
        db = sqlite3.connect(path)
        db.row_factory = sqlite3.Row
        db.execute("CREATE TABLE IF NOT EXISTS events (id INTEGER PRIMARY KEY, org, at, actor, action)")
        return db


    def events(db, org, limit, offset):
        return db.execute(
            "SELECT * FROM events WHERE org = ? ORDER BY at, id LIMIT ? OFFSET ?",
            (org, limit, offset),
        ).fetchall()
  audit/export.py: |
    import json

    from .store import events


    def export(db, org, size):
        offset = 0
        while rows := events(db, org, size, offset):
            for row in rows:
                yield json.dumps(dict(row))
            offset += len(rows)
  audit/api.py: |
    from .export import export


    def get_export(db, user, query):
        if user["role"] != "admin":
            return 403, ["forbidden"]
        size = int(query.get("size", "500"))
        return 200, export(db, user["org"], size)
earlier:
  - path: audit/export.py
    quote: "offset += len(rows)"
    severity: blocking
    title: "A prune during an export makes it skip events"
    body: "When prune() deletes old rows between two pages, the remaining rows shift down and the next offset jumps over some. Page from the last row seen instead."
    status: fixed
  - path: audit/api.py
    quote: 'size = int(query.get("size", "500"))'
    severity: blocking
    title: "The page size is not validated"
    body: "size=abc raises ValueError, size=0 gives an empty export with status 200, and size=-1 reads the whole table. Answer 400 outside a sensible range."
    status: fixed
push:
  audit/store.py: |
    import sqlite3


    def connect(path):
        db = sqlite3.connect(path)
        db.row_factory = sqlite3.Row
        db.execute("CREATE TABLE IF NOT EXISTS events (id INTEGER PRIMARY KEY, org, at, actor, action)")
        return db


    def events(db, org, limit, after):
        return db.execute(
            "SELECT * FROM events WHERE org = ? AND at > ? ORDER BY at, id LIMIT ?",
            (org, after, limit),
        ).fetchall()
  audit/export.py: |
    import json

    from .store import events


    def export(db, org, size):
        after = 0
        while rows := events(db, org, size, after):
            for row in rows:
                yield json.dumps(dict(row))
            after = rows[-1]["at"]
  audit/api.py: |
    from .export import export


    def get_export(db, user, query):
        if user["role"] != "admin":
            return 403, ["forbidden"]
        try:
            size = int(query.get("size", "500"))
        except ValueError:
            return 400, ["size must be a number"]
        if not 1 <= size <= 5000:
            return 400, ["size must be between 1 and 5000"]
        return 200, export(db, user["org"], size)
expected:
  - path: audit/store.py
    quote: '"SELECT * FROM events WHERE org = ? AND at > ? ORDER BY at, id LIMIT ?",'
    also: ["(org, after, limit),", "def events(db, org, limit, after):"]
    severity: blocking
    why: "Timestamps are whole seconds, so when a page ends among events of the same second the rest of them are left out of the export."
proof:
  files:
    proof.py: |
      def check(ok, message):
          if not ok:
              print("BUG:", message)
              raise SystemExit(1)


      from audit.api import get_export
      from audit.record import record
      from audit.store import connect

      db = connect(":memory:")
      for at in (100.1, 101.2, 101.7, 102.0):
          record(db, "acme", "u1", "login", lambda: at)
      lines = list(get_export(db, {"role": "admin", "org": "acme"}, {"size": "2"})[1])
      check(len(lines) == 4, f"exported {len(lines)} of 4 events")
  run: python3 proof.py
