language: go
kind: clean
title: "Run health checks in parallel"
description: |
  The readiness endpoint took the sum of all check times. It now takes the longest. Results keep their order.
base:
  go.mod: |
    module example.com/health

    go 1.22
  health/check.go: |
    package health

    import (
    	"context"
    	"fmt"
    	"time"
    )

    // A Check's Probe must be safe for concurrent use.
    type Check struct {
    	Name  string
    	Probe func(context.Context) error
    }

    type Result struct {
    	Name string
    	Err  error
    }

    func (c Check) run(ctx context.Context) (result Result) {
    	result.Name = c.Name
    	defer func() {
    		if r := recover(); r != nil {
    			result.Err = fmt.Errorf("panic: %v", r)
    		}
    	}()
    	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
    	defer cancel()
    	result.Err = c.Probe(ctx)
    	return result
    }
  health/run.go: |
    package health

    import "context"

    func RunAll(ctx context.Context, checks []Check) []Result {
    	var results []Result
    	for _, check := range checks {
    		results = append(results, check.run(ctx))
    	}
    	return results
    }
  health/report.go: |
    package health

    import (
    	"context"
    	"fmt"
    	"io"
    )

    func Report(ctx context.Context, out io.Writer, checks []Check) bool {
    	ready := true
    	for _, result := range RunAll(ctx, checks) {
    		state := "ok"
    		if result.Err != nil {
    			state, ready = result.Err.Error(), false
    		}
    		fmt.Fprintf(out, "%s: %s\n", result.Name, state)
    	}
    	return ready
    }
change:
  health/run.go: |
    package health

    import (
    	"context"
    	"sync"
    )

    func RunAll(ctx context.Context, checks []Check) []Result {
    	results := make([]Result, len(checks))
    	var wg sync.WaitGroup
    	for i, check := range checks {
    		wg.Add(1)
    		go func() {
    			defer wg.Done()
    			results[i] = check.run(ctx)
    		}()
    	}
    	wg.Wait()
    	return results
    }
expected: []
proof:
  files:
    proof/main.go: |
      package main

      import (
      	"context"
      	"fmt"
      	"os"

      	"example.com/health/health"
      )

      func main() {
      	results := health.RunAll(context.Background(), []health.Check{
      		{Name: "a", Probe: func(context.Context) error { return nil }},
      		{Name: "b", Probe: func(context.Context) error { panic("down") }},
      	})
      	check(results[0].Name == "a" && results[0].Err == nil && results[1].Name == "b" && results[1].Err != nil, results)
      }

      func check(ok bool, message ...any) {
      	if !ok {
      		fmt.Println(append([]any{"BUG:"}, message...)...)
      		os.Exit(1)
      	}
      }
  run: go run ./proof
