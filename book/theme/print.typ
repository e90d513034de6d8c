// pandoc's template for the typeset book. pages/printing/pdf.py says what gets which style.
#let grey = luma(110)
#let horizontalrule = line(length: 100%, stroke: 0.4pt + grey)
#let aside(body) = block(
  width: 100%, inset: 8pt, fill: luma(246), radius: 2pt, text(9.5pt, body),
)
#let claim(body) = block(
  width: 100%, inset: (left: 9pt, y: 3pt), stroke: (left: 2pt + grey), breakable: false,
  { set par(spacing: 0.7em, justify: false); text(9.5pt, body) },
)
#let verdict(body) = box(stroke: 0.5pt, inset: (x: 3pt), outset: (y: 2pt), radius: 3pt, body)
#let source(body) = block(
  sticky: true, below: 0.4em, text(6.5pt, grey, font: "DejaVu Sans Mono", body),
)
#let note(body) = block(above: 0.6em, below: 0.6em, text(8pt, body))
#let caption(body) = block(sticky: true, text(9pt, weight: "bold", body))
#let summary(body) = block(sticky: true, text(style: "italic", weight: "bold", body))
#let detail(body) = [\ #text(0.8em, grey, body)]
#let results(body) = block(above: 1.6em, below: 1.6em, width: 100%, body)
#let drawing(body) = block(above: 1.6em, below: 1.6em, width: 100%, breakable: false, {
  set image(width: 12.5cm)
  show image: it => box(width: 100%, align(center, it))
  body
})

#set document(title: [$title$])
#set page(paper: "a4", margin: (x: 2.8cm, y: 2.6cm))
#set text(font: ("Libertinus Serif", "DejaVu Sans"), size: 11pt, lang: "en", region: "gb")
#set par(justify: true)
#set table(inset: (x: 4pt, y: 3.5pt), stroke: (x: none, y: 0.3pt + luma(190)))
#show table: set text(8.5pt)
#show table: set par(justify: false)
#show table: set align(left)
#show table.cell.where(y: 0): strong
#show figure: set block(breakable: true)
#show raw.where(block: true): it => block(
  width: 100%, inset: 6pt, fill: luma(246), text(7.3pt, { set par(justify: false); it }),
)
#show quote.where(block: true): it => aside(it.body)
#show link: set text(rgb("#1a4a70"))
#show heading: set block(above: 1.5em, below: 0.9em)
#show heading.where(level: 1): it => {
  pagebreak(weak: true)
  block(inset: (top: 2cm, bottom: 0.8cm), text(22pt, hyphenate: false, par(justify: false, it.body)))
}
#show outline.entry.where(level: 1): it => block(above: 1.1em, sticky: true, strong(it))

#v(7cm)
#text(34pt, weight: "bold")[$title$]

#text(15pt)[$description$]
#set page(numbering: "i")
#outline(depth: 2, indent: 1.5em)
#set page(numbering: "1", header: context {
  let opened = query(heading.where(level: 1)).filter(it => it.location().page() <= here().page())
  if opened.last().location().page() < here().page() {
    align(right, text(9pt, grey, opened.last().body))
  }
})
#counter(page).update(1)

$body$
