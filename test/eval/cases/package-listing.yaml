language: rust
kind: caller
title: "List packages alphabetically regardless of case"
description: |
  `Zlib` was listed before `argon`, which people found confusing. The listing also shows a total now.
base:
  Cargo.toml: |
    [package]
    name = "shelf"
    version = "0.3.0"
    edition = "2021"
  src/lib.rs: |
    pub mod index;
    pub mod listing;
    pub mod resolve;
  src/index.rs: |
    pub struct Package {
        pub name: String,
        pub version: String,
    }

    pub struct Index {
        packages: Vec<Package>,
    }

    impl Index {
        pub fn parse(text: &str) -> Result<Index, String> {
            let mut packages = Vec::new();
            for line in text.lines().filter(|line| !line.trim().is_empty()) {
                let (name, version) = line
                    .split_once('=')
                    .ok_or_else(|| format!("expected name=version: {line}"))?;
                packages.push(Package {
                    name: name.trim().to_string(),
                    version: version.trim().to_string(),
                });
            }
            packages.sort_by(|a, b| a.name.cmp(&b.name));
            Ok(Index { packages })
        }

        pub fn packages(&self) -> &[Package] {
            &self.packages
        }
    }
  src/listing.rs: |
    use crate::index::Index;

    pub fn render(index: &Index) -> String {
        let mut out = String::new();
        for package in index.packages() {
            out += &format!("{:<24}{}\n", package.name, package.version);
        }
        out
    }
  src/resolve.rs: |
    use crate::index::Index;

    pub fn resolve(index: &Index, wanted: &[&str]) -> Result<Vec<String>, String> {
        let all = index.packages();
        wanted
            .iter()
            .map(|&name| {
                let at = all.partition_point(|package| package.name.as_str() < name);
                match all.get(at) {
                    Some(package) if package.name == name => Ok(format!("{name}-{}.tar", package.version)),
                    _ => Err(format!("unknown package {name}")),
                }
            })
            .collect()
    }
change:
  src/index.rs: |
    pub struct Package {
        pub name: String,
        pub version: String,
    }

    pub struct Index {
        packages: Vec<Package>,
    }

    impl Index {
        pub fn parse(text: &str) -> Result<Index, String> {
            let mut packages = Vec::new();
            for line in text.lines().filter(|line| !line.trim().is_empty()) {
                let (name, version) = line
                    .split_once('=')
                    .ok_or_else(|| format!("expected name=version: {line}"))?;
                packages.push(Package {
                    name: name.trim().to_string(),
                    version: version.trim().to_string(),
                });
            }
            packages.sort_by_cached_key(|package| package.name.to_lowercase());
            Ok(Index { packages })
        }

        pub fn packages(&self) -> &[Package] {
            &self.packages
        }
    }
  src/listing.rs: |
    use crate::index::Index;

    pub fn render(index: &Index) -> String {
        let mut out = String::new();
        for package in index.packages() {
            out += &format!("{:<24}{}\n", package.name, package.version);
        }
        out += &format!("total: {}\n", index.packages().len());
        out
    }
expected:
  - path: src/index.rs
    quote: "packages.sort_by_cached_key(|package| package.name.to_lowercase());"
    severity: blocking
    why: "resolve does a binary search in byte order, so with argon, brotli and Zlib in the index it reports Zlib as unknown."
proof:
  files:
    src/proof.rs: |
      mod index;
      mod listing;
      mod resolve;

      fn main() {
          let index = index::Index::parse("argon=1\nbrotli=2\nZlib=3").unwrap();
          if let Err(error) = resolve::resolve(&index, &["Zlib", "argon", "brotli"]) {
              println!("BUG: {error}, although it is in the index");
              std::process::exit(1);
          }
      }
  run: rustc --edition 2021 -A warnings -o proof src/proof.rs && ./proof
