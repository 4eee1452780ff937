language: python
kind: clean
title: "Move parcel weights from kilograms to grams"
description: |
  The catalogue stores grams, and converting to fractional kilograms made some sums land just above a band's limit.
  Weights are now whole grams throughout. Labels still print kilograms.
base:
  shipping/catalogue.py: |
    PRODUCTS = {
        "mug": {"name": "Mug", "grams": 400},
        "card": {"name": "Greeting card", "grams": 100},
        "kettle": {"name": "Kettle", "grams": 1300},
    }
  shipping/parcel.py: |
    from .catalogue import PRODUCTS

    PACKAGING = 0.2


    class Parcel:
        def __init__(self, address):
            self.address = address
            self.items = []

        def add(self, sku, quantity=1):
            if quantity < 1:
                raise ValueError("quantity must be positive")
            self.items.append((PRODUCTS[sku], quantity))

        def weight(self):
            return PACKAGING + sum(product["grams"] / 1000 * quantity for product, quantity in self.items)
  shipping/quote.py: |
    BANDS = [(0.5, 390), (2, 590), (10, 1190)]


    class TooHeavy(Exception):
        pass


    def quote(parcel):
        weight = parcel.weight()
        for limit, cents in BANDS:
            if weight <= limit:
                return cents
        raise TooHeavy("split the order into several parcels")
  shipping/label.py: |
    def label(parcel):
        count = sum(quantity for _, quantity in parcel.items)
        return f"{parcel.address}\n{count} item(s), {parcel.weight():.2f} kg"
  shipping/checkout.py: |
    from .label import label
    from .parcel import Parcel
    from .quote import quote


    def prepare(address, basket):
        parcel = Parcel(address)
        for sku, quantity in basket.items():
            parcel.add(sku, quantity)
        return {"postage": quote(parcel), "label": label(parcel)}
change:
  shipping/parcel.py: |
    from .catalogue import PRODUCTS

    PACKAGING_GRAMS = 200


    class Parcel:
        def __init__(self, address):
            self.address = address
            self.items = []

        def add(self, sku, quantity=1):
            if quantity < 1:
                raise ValueError("quantity must be positive")
            self.items.append((PRODUCTS[sku], quantity))

        def grams(self):
            return PACKAGING_GRAMS + sum(product["grams"] * quantity for product, quantity in self.items)
  shipping/quote.py: |
    BANDS = [(500, 390), (2000, 590), (10_000, 1190)]


    class TooHeavy(Exception):
        pass


    def quote(parcel):
        grams = parcel.grams()
        for limit, cents in BANDS:
            if grams <= limit:
                return cents
        raise TooHeavy("split the order into several parcels")
  shipping/label.py: |
    def label(parcel):
        count = sum(quantity for _, quantity in parcel.items)
        return f"{parcel.address}\n{count} item(s), {parcel.grams() / 1000:.2f} kg"
expected: []
proof:
  files:
    proof.py: |
      def check(ok, message):
          if not ok:
              print("BUG:", message)
              raise SystemExit(1)


      from shipping.checkout import prepare

      result = prepare("Depot 4", {"mug": 2})
      check(result == {"postage": 590, "label": "Depot 4\n2 item(s), 1.00 kg"}, result)
  run: python3 proof.py
