language: go
kind: security
title: "Let folders be shared with other users"
description: |
  A grant on a folder lets the user read everything in it, at any depth. Grants on single documents work as before.
base:
  go.mod: |
    module example.com/drive

    go 1.21
  access/access.go: |
    package access

    import "strings"

    // Grants maps a user to the paths that others have shared with them.
    type Grants map[string][]string

    func Owns(user, name string) bool {
    	return strings.HasPrefix(name, "/"+user+"/")
    }

    func (g Grants) CanRead(user, name string) bool {
    	if Owns(user, name) {
    		return true
    	}
    	for _, shared := range g[user] {
    		if name == shared {
    			return true
    		}
    	}
    	return false
    }
  drive/drive.go: |
    package drive

    import (
    	"errors"
    	"path"

    	"example.com/drive/access"
    )

    var (
    	ErrDenied  = errors.New("access denied")
    	ErrMissing = errors.New("no such document")
    )

    type Drive struct {
    	docs   map[string]string
    	grants access.Grants
    }

    func New() *Drive {
    	return &Drive{docs: map[string]string{}, grants: access.Grants{}}
    }

    func normal(name string) string {
    	return path.Clean("/" + name)
    }

    func (d *Drive) Write(user, name, text string) error {
    	name = normal(name)
    	if !access.Owns(user, name) {
    		return ErrDenied
    	}
    	d.docs[name] = text
    	return nil
    }

    func (d *Drive) Read(user, name string) (string, error) {
    	name = normal(name)
    	if !d.grants.CanRead(user, name) {
    		return "", ErrDenied
    	}
    	text, ok := d.docs[name]
    	if !ok {
    		return "", ErrMissing
    	}
    	return text, nil
    }
  drive/share.go: |
    package drive

    import "example.com/drive/access"

    func (d *Drive) Share(owner, name, with string) error {
    	name = normal(name)
    	if !access.Owns(owner, name) {
    		return ErrDenied
    	}
    	if _, ok := d.docs[name]; !ok {
    		return ErrMissing
    	}
    	d.grants[with] = append(d.grants[with], name)
    	return nil
    }
change:
  access/access.go: |
    package access

    import "strings"

    // Grants maps a user to the paths that others have shared with them.
    type Grants map[string][]string

    func Owns(user, name string) bool {
    	return strings.HasPrefix(name, "/"+user+"/")
    }

    func (g Grants) CanRead(user, name string) bool {
    	if Owns(user, name) {
    		return true
    	}
    	for _, shared := range g[user] {
    		if strings.HasPrefix(name, shared) {
    			return true
    		}
    	}
    	return false
    }
  drive/share.go: |
    package drive

    import (
    	"strings"

    	"example.com/drive/access"
    )

    func (d *Drive) exists(name string) bool {
    	for doc := range d.docs {
    		if doc == name || strings.HasPrefix(doc, name+"/") {
    			return true
    		}
    	}
    	return false
    }

    func (d *Drive) Share(owner, name, with string) error {
    	name = normal(name)
    	if !access.Owns(owner, name) {
    		return ErrDenied
    	}
    	if !d.exists(name) {
    		return ErrMissing
    	}
    	d.grants[with] = append(d.grants[with], name)
    	return nil
    }
expected:
  - path: access/access.go
    quote: "if strings.HasPrefix(name, shared) {"
    severity: blocking
    why: "Grants have no trailing slash, so sharing /u1/plan also lets the user read /u1/plan-salaries and anything else that starts with the same letters."
proof:
  files:
    proof/main.go: |
      package main

      import (
      	"fmt"
      	"os"

      	"example.com/drive/drive"
      )

      func main() {
      	d := drive.New()
      	d.Write("u1", "/u1/plan", "shared")
      	d.Write("u1", "/u1/plan-salaries", "private")
      	d.Share("u1", "/u1/plan", "u2")
      	text, err := d.Read("u2", "/u1/plan-salaries")
      	check(err != nil, "read a document that was never shared:", text)
      }

      func check(ok bool, message ...any) {
      	if !ok {
      		fmt.Println(append([]any{"BUG:"}, message...)...)
      		os.Exit(1)
      	}
      }
  run: go run ./proof
