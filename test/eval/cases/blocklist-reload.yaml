language: go
kind: error-handling
title: "Read the blocklist line by line and allow comments"
description: |
  The feed has grown to tens of megabytes, so it is no longer read into memory in one piece. Text after `#` is ignored.
base:
  go.mod: |
    module example.com/filter

    go 1.21
  blocklist/parse.go: |
    package blocklist

    import (
    	"fmt"
    	"io"
    	"strings"
    )

    func parse(r io.Reader) (map[string]bool, error) {
    	data, err := io.ReadAll(r)
    	if err != nil {
    		return nil, err
    	}
    	domains := map[string]bool{}
    	for _, line := range strings.Split(string(data), "\n") {
    		domain := strings.ToLower(strings.TrimSpace(line))
    		if domain == "" {
    			continue
    		}
    		if strings.ContainsAny(domain, " /") {
    			return nil, fmt.Errorf("not a domain: %q", domain)
    		}
    		domains[domain] = true
    	}
    	return domains, nil
    }
  blocklist/list.go: |
    package blocklist

    import (
    	"io"
    	"strings"
    	"sync"
    )

    type List struct {
    	mu      sync.RWMutex
    	domains map[string]bool
    }

    func (l *List) Reload(r io.Reader) error {
    	domains, err := parse(r)
    	if err != nil {
    		return err
    	}
    	l.mu.Lock()
    	defer l.mu.Unlock()
    	l.domains = domains
    	return nil
    }

    func (l *List) Blocks(domain string) bool {
    	l.mu.RLock()
    	defer l.mu.RUnlock()
    	return l.domains[strings.ToLower(domain)]
    }
  feed/feed.go: |
    package feed

    import (
    	"fmt"
    	"net/http"

    	"example.com/filter/blocklist"
    )

    func Refresh(client *http.Client, url string, list *blocklist.List) error {
    	response, err := client.Get(url)
    	if err != nil {
    		return err
    	}
    	defer response.Body.Close()
    	if response.StatusCode != http.StatusOK {
    		return fmt.Errorf("feed answered %s", response.Status)
    	}
    	return list.Reload(response.Body)
    }
change:
  blocklist/parse.go: |
    package blocklist

    import (
    	"bufio"
    	"fmt"
    	"io"
    	"strings"
    )

    func parse(r io.Reader) (map[string]bool, error) {
    	domains := map[string]bool{}
    	scanner := bufio.NewScanner(r)
    	for scanner.Scan() {
    		line, _, _ := strings.Cut(scanner.Text(), "#")
    		domain := strings.ToLower(strings.TrimSpace(line))
    		if domain == "" {
    			continue
    		}
    		if strings.ContainsAny(domain, " /") {
    			return nil, fmt.Errorf("not a domain: %q", domain)
    		}
    		domains[domain] = true
    	}
    	return domains, nil
    }
expected:
  - path: blocklist/parse.go
    quote: "for scanner.Scan() {"
    also: ["scanner := bufio.NewScanner(r)", "return domains, nil"]
    severity: blocking
    why: "scanner.Err is never checked, so a download that breaks halfway replaces the full blocklist with the part that arrived and reports success."
proof:
  files:
    proof/main.go: |
      package main

      import (
      	"fmt"
      	"io"
      	"os"
      	"strings"
      	"testing/iotest"

      	"example.com/filter/blocklist"
      )

      func main() {
      	var list blocklist.List
      	list.Reload(strings.NewReader("a.example\nb.example\n"))
      	err := list.Reload(io.MultiReader(strings.NewReader("a.example\n"), iotest.ErrReader(io.ErrUnexpectedEOF)))
      	check(list.Blocks("b.example"), "a broken download replaced the list, and Reload returned", err)
      }

      func check(ok bool, message ...any) {
      	if !ok {
      		fmt.Println(append([]any{"BUG:"}, message...)...)
      		os.Exit(1)
      	}
      }
  run: go run ./proof
