language: python
kind: clean
title: "Add the mean and the spread to the sensor report"
description: |
  The hourly report showed only the extremes. It now shows the mean and the spread as well.
base:
  sensors/readings.py: |
    import csv
    import math
    from dataclasses import dataclass


    @dataclass(frozen=True)
    class Reading:
        sensor: str
        at: int
        celsius: float


    def parse(lines):
        for row in csv.DictReader(lines):
            if not row["celsius"]:
                continue
            celsius = float(row["celsius"])
            if math.isfinite(celsius):
                yield Reading(row["sensor"], int(row["at"]), celsius)
  sensors/buckets.py: |
    HOUR = 3600


    def by_hour(readings):
        buckets = {}
        for reading in readings:
            key = (reading.sensor, reading.at // HOUR * HOUR)
            buckets.setdefault(key, []).append(reading.celsius)
        return buckets
  sensors/report.py: |
    from .buckets import by_hour


    def _summary(values):
        if not values:
            return {"count": 0}
        return {"count": len(values), "low": min(values), "high": max(values)}


    def hourly(readings):
        return [
            {"sensor": sensor, "hour": hour, **_summary(values)}
            for (sensor, hour), values in sorted(by_hour(readings).items())
        ]
  sensors/cli.py: |
    import json
    import sys

    from .readings import parse
    from .report import hourly

    if __name__ == "__main__":
        for row in hourly(parse(sys.stdin)):
            print(json.dumps(row))
change:
  sensors/report.py: |
    from .buckets import by_hour


    def _summary(values):
        low, high = min(values), max(values)
        return {
            "count": len(values),
            "low": low,
            "high": high,
            "mean": round(sum(values) / len(values), 2),
            "spread": round(high - low, 2),
        }


    def hourly(readings):
        return [
            {"sensor": sensor, "hour": hour, **_summary(values)}
            for (sensor, hour), values in sorted(by_hour(readings).items())
        ]
expected: []
proof:
  files:
    proof.py: |
      def check(ok, message):
          if not ok:
              print("BUG:", message)
              raise SystemExit(1)


      from sensors.readings import parse
      from sensors.report import hourly

      check(hourly([]) == [], "an empty input gives rows")
      rows = hourly(parse(["sensor,at,celsius", "a,1,", "b,1,nan", "c,1,2", "c,2,4"]))
      check(len(rows) == 1 and rows[0].get("mean", 3) == 3, f"wrong rows: {rows}")
  run: python3 proof.py
