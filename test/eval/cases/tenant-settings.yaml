language: python
kind: race
title: "Stop one slow settings read from stalling every tenant"
description: |
  Request threads queue behind the cache lock whenever the database is slow for one tenant.
  The lock is now held only around the dictionary. Two threads may load the same tenant at once, which is cheap.
base:
  settings/cache.py: |
    import threading


    class Cache:
        def __init__(self, load):
            self._load = load
            self._values = {}
            self._lock = threading.Lock()

        def get(self, key):
            with self._lock:
                if key not in self._values:
                    self._values[key] = self._load(key)
                return self._values[key]

        def forget(self, key):
            with self._lock:
                self._values.pop(key, None)
  settings/store.py: |
    import json
    import sqlite3
    from contextlib import closing


    class Store:
        def __init__(self, path):
            self.path = path
            self._run("CREATE TABLE IF NOT EXISTS settings (tenant, name, value, PRIMARY KEY (tenant, name))")

        def _run(self, sql, *args):
            with closing(sqlite3.connect(self.path)) as db, db:
                return db.execute(sql, args).fetchall()

        def read(self, tenant):
            rows = self._run("SELECT name, value FROM settings WHERE tenant = ?", tenant)
            return {name: json.loads(value) for name, value in rows}

        def write(self, tenant, name, value):
            self._run("REPLACE INTO settings VALUES (?, ?, ?)", tenant, name, json.dumps(value))
  settings/service.py: |
    from .cache import Cache

    DEFAULTS = {"signups_open": True, "seat_limit": 25}


    class Settings:
        def __init__(self, store):
            self._store = store
            self._cache = Cache(store.read)

        def get(self, tenant, name):
            return self._cache.get(tenant).get(name, DEFAULTS[name])

        def set(self, tenant, name, value):
            if name not in DEFAULTS:
                raise KeyError(name)
            self._store.write(tenant, name, value)
            self._cache.forget(tenant)
change:
  settings/cache.py: |
    import threading


    class Cache:
        def __init__(self, load):
            self._load = load
            self._values = {}
            self._lock = threading.Lock()

        def get(self, key):
            with self._lock:
                if key in self._values:
                    return self._values[key]
            value = self._load(key)
            with self._lock:
                return self._values.setdefault(key, value)

        def forget(self, key):
            with self._lock:
                self._values.pop(key, None)
expected:
  - path: settings/cache.py
    quote: "return self._values.setdefault(key, value)"
    also: ["value = self._load(key)"]
    severity: blocking
    why: "If set() writes and calls forget() while a load is in flight, the old settings are cached afterwards and served until the next write."
proof:
  files:
    proof.py: |
      def check(ok, message):
          if not ok:
              print("BUG:", message)
              raise SystemExit(1)


      import threading
      from settings.service import Settings


      class Store:
          values = {"seat_limit": 5}

          def read(self, tenant):
              snapshot = dict(self.values)
              if writer.ident is None:
                  writer.start()
                  # The writer can only finish now if the cache lock is free.
                  if not settings._cache._lock.locked():
                      writer.join()
              return snapshot

          def write(self, tenant, name, value):
              self.values[name] = value


      settings = Settings(Store())
      writer = threading.Thread(target=settings.set, args=("acme", "seat_limit", 50))
      settings.get("acme", "seat_limit")
      writer.join()
      seats = settings.get("acme", "seat_limit")
      check(seats == 50, f"seat_limit is still {seats} after it was set to 50")
  run: python3 proof.py
