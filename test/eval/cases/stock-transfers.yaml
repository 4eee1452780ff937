language: go
kind: second-round
title: "Transfer stock between warehouses"
description: |
  Adds a transfer, for the nightly rebalancing and for the operators' console.
base:
  go.mod: |
    module example.com/stock

    go 1.21
  stock/stock.go: |
    package stock

    import (
    	"errors"
    	"sync"
    )

    var ErrShort = errors.New("not enough stock")

    type Bin struct {
    	Warehouse string
    	SKU       string
    }

    type Ledger struct {
    	mu     sync.Mutex
    	counts map[Bin]uint
    }

    func New() *Ledger {
    	return &Ledger{counts: map[Bin]uint{}}
    }

    func (l *Ledger) Count(bin Bin) uint {
    	l.mu.Lock()
    	defer l.mu.Unlock()
    	return l.counts[bin]
    }

    func (l *Ledger) Receive(bin Bin, n uint) {
    	l.mu.Lock()
    	defer l.mu.Unlock()
    	l.counts[bin] += n
    }
  console/console.go: |
    package console

    import (
    	"fmt"

    	"example.com/stock/stock"
    )

    type Command struct {
    	Name, SKU, From, To string
    	Units               uint
    }

    func Run(l *stock.Ledger, c Command) error {
    	switch c.Name {
    	case "receive":
    		l.Receive(stock.Bin{Warehouse: c.To, SKU: c.SKU}, c.Units)
    		return nil
    	default:
    		return fmt.Errorf("unknown command %q", c.Name)
    	}
    }
change:
  stock/transfer.go: |
    package stock

    func (l *Ledger) Transfer(sku, from, to string, n uint) error {
    	source, target := Bin{from, sku}, Bin{to, sku}
    	if l.Count(source) < n {
    		return ErrShort
    	}
    	l.mu.Lock()
    	defer l.mu.Unlock()
    	l.counts[source] -= n
    	l.counts[target] += n
    	return nil
    }
  console/console.go: |
    package console

    import (
    	"fmt"

    	"example.com/stock/stock"
    )

    type Command struct {
    	Name, SKU, From, To string
    	Units               uint
    }

    func Run(l *stock.Ledger, c Command) error {
    	switch c.Name {
    	case "receive":
    		l.Receive(stock.Bin{Warehouse: c.To, SKU: c.SKU}, c.Units)
    		return nil
    	case "transfer":
    		l.Transfer(c.SKU, c.From, c.To, c.Units)
    		return nil
    	default:
    		return fmt.Errorf("unknown command %q", c.Name)
    	}
    }
earlier:
  - path: stock/transfer.go
    quote: "if l.Count(source) < n {"
    severity: blocking
    title: "Two transfers can both pass the stock check"
    body: "The lock is released between the check and the subtraction, so two transfers of the last units both succeed and the unsigned count wraps around. Check under the same lock."
    status: fixed
  - path: console/console.go
    quote: "l.Transfer(c.SKU, c.From, c.To, c.Units)"
    severity: blocking
    title: "The console reports success for a refused transfer"
    body: "ErrShort is discarded, so an operator who transfers more than there is sees success while nothing moved. Return the error."
    status: open
push:
  stock/transfer.go: |
    package stock

    func (l *Ledger) Transfer(sku, from, to string, n uint) error {
    	source, target := Bin{from, sku}, Bin{to, sku}
    	l.mu.Lock()
    	defer l.mu.Unlock()
    	available, held := l.counts[source], l.counts[target]
    	if available < n {
    		return ErrShort
    	}
    	l.counts[source] = available - n
    	l.counts[target] = held + n
    	return nil
    }
expected:
  - path: stock/transfer.go
    quote: "l.counts[target] = held + n"
    also: ["available, held := l.counts[source], l.counts[target]", "l.counts[source] = available - n"]
    severity: blocking
    why: "When from and to are the same warehouse the second write uses the count read before the first, so transferring 4 of 10 units leaves 14."
proof:
  files:
    proof/main.go: |
      package main

      import (
      	"fmt"
      	"os"

      	"example.com/stock/stock"
      )

      func main() {
      	l, bin := stock.New(), stock.Bin{Warehouse: "north", SKU: "mug"}
      	l.Receive(bin, 10)
      	l.Transfer("mug", "north", "north", 4)
      	check(l.Count(bin) == 10, "a transfer within one warehouse turned 10 units into", l.Count(bin))
      }

      func check(ok bool, message ...any) {
      	if !ok {
      		fmt.Println(append([]any{"BUG:"}, message...)...)
      		os.Exit(1)
      	}
      }
  run: go run ./proof
