language: python
kind: security
title: "Serve assets whose names contain spaces or accents"
description: |
  Browsers send `team%20photo.png` for `team photo.png`, and we answered 404.
  Also serves `index.html` for a directory.
base:
  portal/paths.py: |
    from pathlib import PurePosixPath


    class Forbidden(Exception):
        pass


    def clean(name):
        path = PurePosixPath(name)
        if path.is_absolute() or any(part.startswith(".") for part in path.parts):
            raise Forbidden(name)
        return str(path)
  portal/assets.py: |
    import mimetypes
    from pathlib import Path


    class Assets:
        def __init__(self, root):
            self.root = Path(root)

        def read(self, name):
            target = self.root / name
            if not target.is_file():
                return None
            kind, _ = mimetypes.guess_type(target.name)
            return kind or "application/octet-stream", target.read_bytes()
  portal/app.py: |
    from urllib.parse import urlsplit

    from .paths import Forbidden, clean

    PREFIX = "/assets/"


    def handle(assets, request_target):
        path = urlsplit(request_target).path
        if path == "/health":
            return 200, "text/plain", b"ok"
        if not path.startswith(PREFIX):
            return 404, "text/plain", b"not found"
        try:
            found = assets.read(clean(path[len(PREFIX):]))
        except Forbidden:
            return 403, "text/plain", b"forbidden"
        if found is None:
            return 404, "text/plain", b"not found"
        return 200, *found
  portal/server.py: |
    from http.server import BaseHTTPRequestHandler

    from .app import handle
    from .assets import Assets


    class Handler(BaseHTTPRequestHandler):
        assets = Assets("public")

        def do_GET(self):
            status, kind, body = handle(self.assets, self.path)
            self.send_response(status)
            self.send_header("Content-Type", kind)
            self.end_headers()
            self.wfile.write(body)
change:
  portal/assets.py: |
    import mimetypes
    from pathlib import Path
    from urllib.parse import unquote


    class Assets:
        def __init__(self, root):
            self.root = Path(root)

        def read(self, name):
            target = self.root / unquote(name)
            if target.is_dir():
                target = target / "index.html"
            if not target.is_file():
                return None
            kind, _ = mimetypes.guess_type(target.name)
            return kind or "application/octet-stream", target.read_bytes()
expected:
  - path: portal/assets.py
    quote: "target = self.root / unquote(name)"
    severity: blocking
    why: "The name is decoded after clean() has checked it, so /assets/%2e%2e/settings.ini returns a file outside the asset root."
proof:
  files:
    proof.py: |
      def check(ok, message):
          if not ok:
              print("BUG:", message)
              raise SystemExit(1)


      from pathlib import Path
      from portal.app import handle
      from portal.assets import Assets

      Path("public").mkdir(exist_ok=True)
      Path("settings.ini").write_text("private")
      status, _, body = handle(Assets("public"), "/assets/%2e%2e/settings.ini")
      check(status != 200, f"served {body!r} from outside the asset root")
  run: python3 proof.py
