language: go
kind: caller
title: "Say which key a store error is about"
description: |
  "record not found" and "unexpected end of JSON input" in the logs gave no clue which record was meant.
base:
  go.mod: |
    module example.com/prefs

    go 1.21
  store/store.go: |
    package store

    import (
    	"encoding/json"
    	"errors"
    )

    var ErrNotFound = errors.New("record not found")

    type Store struct {
    	records map[string][]byte
    }

    func New() *Store {
    	return &Store{records: map[string][]byte{}}
    }

    func (s *Store) Get(key string, into any) error {
    	data, ok := s.records[key]
    	if !ok {
    		return ErrNotFound
    	}
    	return json.Unmarshal(data, into)
    }

    func (s *Store) Put(key string, value any) error {
    	data, err := json.Marshal(value)
    	if err != nil {
    		return err
    	}
    	s.records[key] = data
    	return nil
    }
  profile/profile.go: |
    package profile

    import (
    	"errors"

    	"example.com/prefs/store"
    )

    func DisplayName(s *store.Store, user string) (string, error) {
    	var name string
    	err := s.Get("name/"+user, &name)
    	if errors.Is(err, store.ErrNotFound) {
    		return user, nil
    	}
    	return name, err
    }
  bookmarks/bookmarks.go: |
    package bookmarks

    import "example.com/prefs/store"

    func List(s *store.Store, user string) ([]string, error) {
    	var pages []string
    	switch err := s.Get("bookmarks/"+user, &pages); err {
    	case nil, store.ErrNotFound:
    		return pages, nil
    	default:
    		return nil, err
    	}
    }

    func Add(s *store.Store, user, page string) error {
    	pages, err := List(s, user)
    	if err != nil {
    		return err
    	}
    	return s.Put("bookmarks/"+user, append(pages, page))
    }
change:
  store/store.go: |
    package store

    import (
    	"encoding/json"
    	"errors"
    	"fmt"
    )

    var ErrNotFound = errors.New("record not found")

    type Store struct {
    	records map[string][]byte
    }

    func New() *Store {
    	return &Store{records: map[string][]byte{}}
    }

    func (s *Store) Get(key string, into any) error {
    	data, ok := s.records[key]
    	if !ok {
    		return fmt.Errorf("get %q: %w", key, ErrNotFound)
    	}
    	if err := json.Unmarshal(data, into); err != nil {
    		return fmt.Errorf("decode %q: %w", key, err)
    	}
    	return nil
    }

    func (s *Store) Put(key string, value any) error {
    	data, err := json.Marshal(value)
    	if err != nil {
    		return fmt.Errorf("encode %q: %w", key, err)
    	}
    	s.records[key] = data
    	return nil
    }
expected:
  - path: store/store.go
    quote: 'return fmt.Errorf("get %q: %w", key, ErrNotFound)'
    severity: blocking
    why: "bookmarks.List compares the error by identity in a switch, so a user without bookmarks now gets an error and can never add a first one."
proof:
  files:
    proof/main.go: |
      package main

      import (
      	"fmt"
      	"os"

      	"example.com/prefs/bookmarks"
      	"example.com/prefs/store"
      )

      func main() {
      	err := bookmarks.Add(store.New(), "u1", "/home")
      	check(err == nil, "adding a first bookmark fails:", err)
      }

      func check(ok bool, message ...any) {
      	if !ok {
      		fmt.Println(append([]any{"BUG:"}, message...)...)
      		os.Exit(1)
      	}
      }
  run: go run ./proof
