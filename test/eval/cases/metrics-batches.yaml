language: go
kind: race
title: "Do not block Record while a batch is being written"
description: |
  Request handlers stalled in Record for as long as the sink took. Flush now takes the batch and releases the lock before it writes.
base:
  go.mod: |
    module example.com/metrics

    go 1.21
  metrics/sink.go: |
    package metrics

    import (
    	"fmt"
    	"io"
    )

    type Point struct {
    	Name  string
    	Value int
    }

    type Sink interface {
    	Write(points []Point) error
    }

    type LineSink struct {
    	Out io.Writer
    }

    func (s LineSink) Write(points []Point) error {
    	for _, p := range points {
    		if _, err := fmt.Fprintf(s.Out, "%s %d\n", p.Name, p.Value); err != nil {
    			return err
    		}
    	}
    	return nil
    }
  metrics/buffer.go: |
    package metrics

    import "sync"

    type Buffer struct {
    	mu     sync.Mutex
    	points []Point
    	sink   Sink
    }

    func NewBuffer(sink Sink) *Buffer {
    	return &Buffer{sink: sink, points: make([]Point, 0, 256)}
    }

    func (b *Buffer) Record(name string, value int) {
    	b.mu.Lock()
    	defer b.mu.Unlock()
    	b.points = append(b.points, Point{name, value})
    }

    // Flush writes what was recorded. A batch that fails is dropped.
    func (b *Buffer) Flush() error {
    	b.mu.Lock()
    	defer b.mu.Unlock()
    	err := b.sink.Write(b.points)
    	b.points = b.points[:0]
    	return err
    }
  metrics/loop.go: |
    package metrics

    import (
    	"log"
    	"time"
    )

    // Run flushes on every tick until ticks is closed.
    func Run(b *Buffer, ticks <-chan time.Time) {
    	for range ticks {
    		if err := b.Flush(); err != nil {
    			log.Printf("metrics: %v", err)
    		}
    	}
    }
change:
  metrics/buffer.go: |
    package metrics

    import "sync"

    type Buffer struct {
    	mu     sync.Mutex
    	points []Point
    	sink   Sink
    }

    func NewBuffer(sink Sink) *Buffer {
    	return &Buffer{sink: sink, points: make([]Point, 0, 256)}
    }

    func (b *Buffer) Record(name string, value int) {
    	b.mu.Lock()
    	defer b.mu.Unlock()
    	b.points = append(b.points, Point{name, value})
    }

    // Flush writes what was recorded. A batch that fails is dropped.
    func (b *Buffer) Flush() error {
    	b.mu.Lock()
    	batch := b.points
    	b.points = b.points[:0]
    	b.mu.Unlock()

    	if len(batch) == 0 {
    		return nil
    	}
    	return b.sink.Write(batch)
    }
expected:
  - path: metrics/buffer.go
    quote: "batch := b.points"
    also: ["b.points = b.points[:0]", "return b.sink.Write(batch)"]
    severity: blocking
    why: "The batch shares its array with b.points, so a Record during the write overwrites points that are not yet written: they are lost and the new ones are sent twice."
proof:
  files:
    proof/main.go: |
      package main

      import (
      	"fmt"
      	"os"

      	"example.com/metrics/metrics"
      )

      type sink func([]metrics.Point) error

      func (s sink) Write(points []metrics.Point) error { return s(points) }

      func main() {
      	var b *metrics.Buffer
      	b = metrics.NewBuffer(sink(func(points []metrics.Point) error {
      		if !b.Locked() {
      			done := make(chan bool)
      			go func() { b.Record("second", 2); close(done) }()
      			<-done
      		}
      		check(points[0].Name == "first", "the batch being written was overwritten:", points)
      		return nil
      	}))
      	b.Record("first", 1)
      	b.Flush()
      }

      func check(ok bool, message ...any) {
      	if !ok {
      		fmt.Println(append([]any{"BUG:"}, message...)...)
      		os.Exit(1)
      	}
      }
    metrics/locked.go: |
      package metrics

      func (b *Buffer) Locked() bool {
      	if !b.mu.TryLock() {
      		return true
      	}
      	b.mu.Unlock()
      	return false
      }
  run: go run ./proof
