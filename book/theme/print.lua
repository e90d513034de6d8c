-- For pandoc: an element of class typst-NAME becomes a call of NAME in print.typ.
local function calling(raw)
  return function(element)
    local name = (element.classes[1] or ""):match("^typst%-(.*)")
    if name then
      element.content:insert(1, raw("typst", "#" .. name .. "["))
      element.content:insert(raw("typst", "];"))
      return element.identifier == "" and element.content or element
    end
  end
end

Div = calling(pandoc.RawBlock)
Span = calling(pandoc.RawInline)

-- Otherwise a table is stretched to the page, in equal columns.
function Table(element)
  for _, column in ipairs(element.colspecs) do column[2] = nil end
  return element
end
