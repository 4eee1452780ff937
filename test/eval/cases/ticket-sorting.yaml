language: python
kind: clean
title: "Let the ticket list be sorted"
description: |
  Adds `sort` to the ticket list: `created`, `priority` or `subject`, with a leading `-` for descending. The default order stays newest first.
base:
  helpdesk/db.py: |
    import sqlite3


    def connect(path):
        db = sqlite3.connect(path)
        db.row_factory = sqlite3.Row
        db.execute(
            """CREATE TABLE IF NOT EXISTS tickets (
                id INTEGER PRIMARY KEY,
                team TEXT NOT NULL,
                subject TEXT NOT NULL,
                status TEXT NOT NULL,
                priority INTEGER NOT NULL,
                created INTEGER NOT NULL
            )"""
        )
        return db
  helpdesk/params.py: |
    class BadRequest(Exception):
        pass


    def parse(query, spec):
        params = {}
        for name, values in spec.items():
            value = query.get(name, values[0])
            if value not in values:
                raise BadRequest(f"{name} must be one of {', '.join(values)}")
            params[name] = value
        return params
  helpdesk/tickets.py: |
    def _select(db, team, status):
        sql = "SELECT * FROM tickets WHERE team = ? AND status = ? ORDER BY created DESC, id"
        return [dict(row) for row in db.execute(sql, (team, status))]


    def list_tickets(db, user, params):
        return {"tickets": _select(db, user["team"], params["status"])}
  helpdesk/routes.py: |
    from .params import BadRequest, parse
    from .tickets import list_tickets

    ROUTES = {
        "/tickets": (
            list_tickets,
            {
                "status": ("open", "waiting", "closed"),
            },
        ),
    }


    def dispatch(db, user, path, query):
        if path not in ROUTES:
            return 404, {"error": "not found"}
        handler, spec = ROUTES[path]
        try:
            return 200, handler(db, user, parse(query, spec))
        except BadRequest as error:
            return 400, {"error": str(error)}
change:
  helpdesk/tickets.py: |
    def _select(db, team, status, sort):
        column = sort.removeprefix("-")
        direction = "DESC" if sort.startswith("-") else "ASC"
        sql = f"SELECT * FROM tickets WHERE team = ? AND status = ? ORDER BY {column} {direction}, id"
        return [dict(row) for row in db.execute(sql, (team, status))]


    def list_tickets(db, user, params):
        return {"tickets": _select(db, user["team"], params["status"], params["sort"])}
  helpdesk/routes.py: |
    from .params import BadRequest, parse
    from .tickets import list_tickets

    ROUTES = {
        "/tickets": (
            list_tickets,
            {
                "status": ("open", "waiting", "closed"),
                "sort": ("-created", "created", "-priority", "priority", "-subject", "subject"),
            },
        ),
    }


    def dispatch(db, user, path, query):
        if path not in ROUTES:
            return 404, {"error": "not found"}
        handler, spec = ROUTES[path]
        try:
            return 200, handler(db, user, parse(query, spec))
        except BadRequest as error:
            return 400, {"error": str(error)}
expected: []
proof:
  files:
    proof.py: |
      def check(ok, message):
          if not ok:
              print("BUG:", message)
              raise SystemExit(1)


      from helpdesk.db import connect
      from helpdesk.routes import dispatch

      db = connect(":memory:")
      db.execute("INSERT INTO tickets VALUES (1, 't', 'a', 'open', 1, 10), (2, 't', 'b', 'open', 2, 20)")
      for query in ({}, {"sort": "-priority"}, {"sort": "(SELECT 1)"}):
          status, body = dispatch(db, {"team": "t"}, "/tickets", query)
          check(status == 400 or [t["id"] for t in body["tickets"]] == [2, 1], f"wrong order for {query}")
  run: python3 proof.py
