language: python
kind: clean
title: "Cancel all waiting jobs of an owner"
description: |
  When an account is closed, its waiting jobs should not run. Jobs that have already started are left to finish.
base:
  jobs/job.py: |
    from dataclasses import dataclass, field
    from typing import Callable


    @dataclass(order=True)
    class Job:
        priority: int
        sequence: int
        owner: str = field(compare=False)
        run: Callable[[], None] = field(compare=False)
  jobs/sync.py: |
    import functools
    import threading


    class Monitor:
        def __init__(self):
            self._guard = threading.RLock()


    def exclusive(method):
        @functools.wraps(method)
        def wrapper(self, *args, **kwargs):
            with self._guard:
                return method(self, *args, **kwargs)

        return wrapper
  jobs/backlog.py: |
    import heapq
    import itertools

    from .job import Job
    from .sync import Monitor, exclusive


    class Backlog(Monitor):
        def __init__(self):
            super().__init__()
            self._heap = []
            self._sequence = itertools.count()

        @exclusive
        def add(self, owner, run, priority=5):
            heapq.heappush(self._heap, Job(priority, next(self._sequence), owner, run))

        @exclusive
        def take(self):
            return heapq.heappop(self._heap) if self._heap else None

        @exclusive
        def size(self):
            return len(self._heap)
  jobs/accounts.py: |
    import logging

    log = logging.getLogger(__name__)


    class Accounts:
        def __init__(self, backlog, names):
            self.backlog = backlog
            self.active = set(names)

        def close(self, name):
            self.active.discard(name)
            log.info("closed %s", name)
change:
  jobs/backlog.py: |
    import heapq
    import itertools

    from .job import Job
    from .sync import Monitor, exclusive


    class Backlog(Monitor):
        def __init__(self):
            super().__init__()
            self._heap = []
            self._sequence = itertools.count()

        @exclusive
        def add(self, owner, run, priority=5):
            heapq.heappush(self._heap, Job(priority, next(self._sequence), owner, run))

        @exclusive
        def take(self):
            return heapq.heappop(self._heap) if self._heap else None

        @exclusive
        def cancel(self, owner):
            before = self.size()
            self._heap = [job for job in self._heap if job.owner != owner]
            heapq.heapify(self._heap)
            return before - self.size()

        @exclusive
        def size(self):
            return len(self._heap)
  jobs/accounts.py: |
    import logging

    log = logging.getLogger(__name__)


    class Accounts:
        def __init__(self, backlog, names):
            self.backlog = backlog
            self.active = set(names)

        def close(self, name):
            self.active.discard(name)
            cancelled = self.backlog.cancel(name)
            log.info("closed %s, cancelled %d jobs", name, cancelled)
expected: []
proof:
  files:
    proof.py: |
      def check(ok, message):
          if not ok:
              print("BUG:", message)
              raise SystemExit(1)


      from jobs.accounts import Accounts
      from jobs.backlog import Backlog

      backlog = Backlog()
      for owner, priority in (("a", 1), ("b", 7), ("b", 2), ("a", 9), ("b", 3)):
          backlog.add(owner, print, priority)
      Accounts(backlog, "ab").close("a")
      jobs = list(iter(backlog.take, None))
      check([job.priority for job in jobs if job.owner == "b"] == [2, 3, 7], "jobs lost or out of order")
      check(not hasattr(backlog, "cancel") or len(jobs) == 3, "cancelled jobs remain")
  run: python3 proof.py
