language: python
kind: needless
title: "List chapters on the episode page"
description: |
  Episodes already carry chapter marks. This prints them under the summary, each with its start time.
base:
  podcast/model.py: |
    from dataclasses import dataclass


    @dataclass(frozen=True)
    class Chapter:
        start: int
        title: str


    @dataclass(frozen=True)
    class Episode:
        number: int
        title: str
        summary: str
        seconds: int
        chapters: tuple[Chapter, ...] = ()
  podcast/text.py: |
    import re


    def slug(title):
        return re.sub(r"[^a-z0-9]+", "-", title.lower()).strip("-")


    def clock(seconds):
        minutes, seconds = divmod(seconds, 60)
        hours, minutes = divmod(minutes, 60)
        if hours:
            return f"{hours}:{minutes:02d}:{seconds:02d}"
        return f"{minutes}:{seconds:02d}"
  podcast/index.py: |
    from html import escape

    from .text import clock, slug


    def render_index(episodes):
        rows = []
        for episode in sorted(episodes, key=lambda episode: -episode.number):
            link = f'<a href="{episode.number}-{slug(episode.title)}.html">{escape(episode.title)}</a>'
            rows.append(f"<li>{link} ({clock(episode.seconds)})</li>")
        return "<ul>" + "".join(rows) + "</ul>"
  podcast/page.py: |
    from html import escape


    def render_episode(episode):
        parts = [
            f"<h1>{escape(episode.title)}</h1>",
            f"<p>{escape(episode.summary)}</p>",
        ]
        return "\n".join(parts)
change:
  podcast/page.py: |
    from html import escape


    def _start_label(total):
        hours = total // 3600
        minutes = total % 3600 // 60
        seconds = total % 60
        if hours > 0:
            return "%d:%02d:%02d" % (hours, minutes, seconds)
        return "%d:%02d" % (minutes, seconds)


    def render_episode(episode):
        parts = [
            f"<h1>{escape(episode.title)}</h1>",
            f"<p>{escape(episode.summary)}</p>",
        ]
        if episode.chapters:
            parts.append("<ol>")
            for chapter in episode.chapters:
                parts.append(f"<li>{_start_label(chapter.start)} {escape(chapter.title)}</li>")
            parts.append("</ol>")
        return "\n".join(parts)
expected:
  - path: podcast/page.py
    quote: "def _start_label(total):"
    also: ["hours = total // 3600", 'parts.append(f"<li>{_start_label(chapter.start)} {escape(chapter.title)}</li>")']
    severity: nit
    why: "_start_label gives the same text as the existing podcast.text.clock for every start time, so it can be replaced with an import."
proof:
  files:
    proof.py: |
      def check(ok, message):
          if not ok:
              print("BUG:", message)
              raise SystemExit(1)


      from podcast import page
      from podcast.model import Chapter, Episode
      from podcast.text import clock

      label = getattr(page, "_start_label", clock)
      check(all(label(n) == clock(n) for n in range(8000)), "the two formats differ")
      check("<h1>A</h1>" in page.render_episode(Episode(1, "A", "B", 90, (Chapter(0, "C"),))), "no heading")
  run: python3 proof.py
