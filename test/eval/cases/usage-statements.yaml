language: python
kind: caller
title: "Stream usage files instead of loading them whole"
description: |
  The December usage file is 3 GB and the statement job ran out of memory on it.
  Rows are now read one at a time. Zero-unit heartbeat rows are dropped on the way in.
base:
  billing/usage.py: |
    import csv
    from dataclasses import dataclass


    @dataclass(frozen=True)
    class Usage:
        account: str
        meter: str
        units: int


    def read_usage(path):
        with open(path, newline="") as handle:
            rows = list(csv.DictReader(handle))
        return [Usage(row["account"], row["meter"], int(row["units"])) for row in rows]


    def usage_for(path, account):
        return [usage for usage in read_usage(path) if usage.account == account]
  billing/rates.py: |
    CENTS_PER_UNIT = {"api": 2, "storage": 5, "egress": 9}


    def price(usage):
        return CENTS_PER_UNIT[usage.meter] * usage.units


    def money(cents):
        return f"${cents // 100}.{cents % 100:02d}"
  billing/statement.py: |
    from collections import Counter

    from .rates import price
    from .usage import usage_for


    def units_by_meter(records):
        units = Counter()
        for record in records:
            units[record.meter] += record.units
        return dict(units)


    def build_statement(path, account):
        records = usage_for(path, account)
        return {
            "account": account,
            "units": units_by_meter(records),
            "due": sum(map(price, records)),
        }
  billing/cli.py: |
    import sys

    from .rates import money, price
    from .statement import build_statement
    from .usage import read_usage


    def main(command, path, account=None):
        if command == "revenue":
            print(money(sum(price(usage) for usage in read_usage(path))))
        elif command == "statement":
            statement = build_statement(path, account)
            for meter, units in sorted(statement["units"].items()):
                print(f"{meter:10} {units}")
            print("due", money(statement["due"]))


    if __name__ == "__main__":
        main(*sys.argv[1:])
change:
  billing/usage.py: |
    import csv
    from dataclasses import dataclass


    @dataclass(frozen=True)
    class Usage:
        account: str
        meter: str
        units: int


    def read_usage(path):
        with open(path, newline="") as handle:
            for row in csv.DictReader(handle):
                units = int(row["units"])
                if units:
                    yield Usage(row["account"], row["meter"], units)


    def usage_for(path, account):
        return (usage for usage in read_usage(path) if usage.account == account)
expected:
  - path: billing/usage.py
    quote: "return (usage for usage in read_usage(path) if usage.account == account)"
    also: ["def usage_for(path, account):"]
    severity: blocking
    why: "build_statement walks the result twice, so the generator is spent before it is priced and every statement shows 0 due."
proof:
  files:
    proof.py: |
      def check(ok, message):
          if not ok:
              print("BUG:", message)
              raise SystemExit(1)


      from pathlib import Path
      from billing.statement import build_statement

      Path("usage.csv").write_text("account,meter,units\nacme,api,100\n")
      due = build_statement("usage.csv", "acme")["due"]
      check(due == 200, f"100 API units are billed as {due} cents")
  run: python3 proof.py
