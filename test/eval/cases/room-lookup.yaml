language: python
kind: clean
title: "Find booking clashes by bisection"
description: |
  Busy rooms hold tens of thousands of bookings, and comparing against each one shows in profiles. Behaviour is unchanged.
base:
  rooms/slot.py: |
    from dataclasses import dataclass


    @dataclass(frozen=True, order=True)
    class Slot:
        """Minutes since the epoch, from start up to but not including end."""

        start: int
        end: int

        def __post_init__(self):
            if self.end <= self.start:
                raise ValueError("a slot must end after it starts")

        def overlaps(self, other):
            return self.start < other.end and other.start < self.end
  rooms/schedule.py: |
    import bisect


    class Clash(Exception):
        pass


    class Schedule:
        def __init__(self):
            self._slots = []

        def is_free(self, slot):
            return not any(slot.overlaps(other) for other in self._slots)

        def book(self, slot):
            if not self.is_free(slot):
                raise Clash(slot)
            bisect.insort(self._slots, slot)

        def cancel(self, slot):
            self._slots.remove(slot)
  rooms/finder.py: |
    from dataclasses import dataclass, field

    from .schedule import Schedule


    @dataclass
    class Room:
        name: str
        seats: int
        schedule: Schedule = field(default_factory=Schedule)


    def smallest_free(rooms, people, slot):
        fitting = [room for room in rooms if room.seats >= people and room.schedule.is_free(slot)]
        return min(fitting, key=lambda room: room.seats, default=None)


    def restore(room, slots):
        for slot in slots:
            room.schedule.book(slot)
change:
  rooms/schedule.py: |
    import bisect


    class Clash(Exception):
        pass


    class Schedule:
        def __init__(self):
            self._slots = []

        def is_free(self, slot):
            index = bisect.bisect_left(self._slots, slot)
            nearby = self._slots[max(index - 1, 0) : index + 1]
            return not any(slot.overlaps(other) for other in nearby)

        def book(self, slot):
            if not self.is_free(slot):
                raise Clash(slot)
            bisect.insort(self._slots, slot)

        def cancel(self, slot):
            self._slots.remove(slot)
expected: []
proof:
  files:
    proof.py: |
      def check(ok, message):
          if not ok:
              print("BUG:", message)
              raise SystemExit(1)


      import random
      from rooms.schedule import Schedule
      from rooms.slot import Slot

      rng = random.Random(1)
      for _ in range(200):
          schedule, booked = Schedule(), []
          for _ in range(30):
              start = rng.randrange(60)
              slot = Slot(start, start + rng.randrange(1, 15))
              free = not any(slot.overlaps(other) for other in booked)
              check(schedule.is_free(slot) == free, f"wrong answer for {slot} in {booked}")
              if free:
                  schedule.book(slot)
                  booked.append(slot)
  run: python3 proof.py
