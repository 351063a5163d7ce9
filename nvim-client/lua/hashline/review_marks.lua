-- Drawing the listed changes: a sign, a tint, the author's name, and the old lines above the new.
-- The marks ride along as you type, and are drawn again when the server says so.
local buffers = require('hashline.buffers')

local M = {}

local NAMESPACE = vim.api.nvim_create_namespace('hashline-review')
local TINT, LABEL, OLD = 0.12, 0.5, 0.8
local MAX_OLD_LINES = 12
local PRIORITY = 7 -- Above the signs of git plugins, and below those of diagnostics.

local function colour(group, part)
  return vim.api.nvim_get_hl(0, { name = group, link = false })[part]
end

--- A share of a group's colour on the editor's background. DiffAdd is too loud to leave on.
local function blend(group, share)
  local background = colour('Normal', 'bg') or (vim.o.background == 'dark' and 0 or 0xffffff)
  local foreground = colour(group, 'fg') or 0xffffff - background
  local mixed = 0
  for _, shift in ipairs({ 16, 8, 0 }) do
    local under, over = bit.rshift(background, shift) % 256, bit.rshift(foreground, shift) % 256
    mixed = mixed + bit.lshift(math.floor(under + (over - under) * share + 0.5), shift)
  end
  return mixed
end

--- The blends depend on the theme, so they are set anew, behind links that a user can override.
function M.define_highlights()
  vim.api.nvim_set_hl(0, 'HashlineChangeBlend', { bg = blend('Added', TINT) })
  vim.api.nvim_set_hl(0, 'HashlineTouchedBlend', { bg = blend('DiagnosticWarn', TINT) })
  local old = { fg = blend('Removed', OLD), bg = blend('Removed', TINT), ctermfg = 1 }
  vim.api.nvim_set_hl(0, 'HashlineOldBlend', old)
  local author = { fg = blend('Normal', LABEL), ctermfg = 8, italic = true }
  vim.api.nvim_set_hl(0, 'HashlineAuthorBlend', author)
  for name, link in pairs({
    HashlineChangeSign = 'Added',
    HashlineDeletionSign = 'Removed',
    HashlineTouchedSign = 'DiagnosticWarn',
    HashlineChange = 'HashlineChangeBlend',
    HashlineTouched = 'HashlineTouchedBlend',
    HashlineOld = 'HashlineOldBlend',
    HashlineAuthor = 'HashlineAuthorBlend',
  }) do
    vim.api.nvim_set_hl(0, name, { link = link, default = true })
  end
end

--- The first and the last line that show a change, from 1. A deletion shows on the line above it.
function M.lines_of(change)
  local first, last = change.range.start.line + 1, change.range['end'].line
  if last < first then
    return math.max(last, 1), math.max(last, 1)
  end
  return first, last
end

--- What sets a change apart, in parentheses, or nothing.
function M.remarks_on(change)
  local remarks = vim.tbl_filter(function(remark)
    return remark
  end, {
    change.state == 'touched' and 'touched',
    not change.sure and 'not sure',
    change.committed and 'committed',
  })
  return #remarks > 0 and (' (%s)'):format(table.concat(remarks, ', ')) or ''
end

local function is_on(option)
  return vim.g[option] ~= false and vim.g[option] ~= 0
end

local function label(change)
  local what = change.kind ~= 'edit' and change.summary or nil
  if not what and change.after == '' then
    local _, count = change.before:gsub('\n', '')
    what = ('deleted %d line%s'):format(count, count == 1 and '' or 's')
  end
  return vim.fn.strtrans(change.client .. (what and ' ' .. what or '')) .. M.remarks_on(change)
end

local function draw_old_lines(bufnr, change)
  local lines = vim.split(change.before:sub(1, -2), '\n', { plain = true })
  if #lines > MAX_OLD_LINES + 1 then
    local more = ('… %d more lines'):format(#lines - MAX_OLD_LINES)
    lines = vim.list_extend(vim.list_slice(lines, 1, MAX_OLD_LINES), { more })
  end
  local tab, filler = (' '):rep(vim.bo[bufnr].tabstop), (' '):rep(vim.o.columns)
  local row = math.min(change.range.start.line, vim.api.nvim_buf_line_count(bufnr))
  vim.api.nvim_buf_set_extmark(bufnr, NAMESPACE, math.max(row - 1, 0), 0, {
    virt_lines_above = row == 0,
    virt_lines = vim.tbl_map(function(line)
      return { { vim.fn.strtrans((line:gsub('\t', tab))) .. filler, 'HashlineOld' } }
    end, lines),
  })
  -- Neovim does not scroll to what is above the first line.
  for _, window in ipairs(row == 0 and vim.fn.win_findbuf(bufnr) or {}) do
    vim.api.nvim_win_call(window, function()
      vim.fn.winrestview(vim.fn.line('w0') == 1 and { topfill = #lines } or vim.empty_dict())
    end)
  end
end

local function draw(bufnr, change)
  local count = vim.api.nvim_buf_line_count(bufnr)
  local first, last = M.lines_of(change)
  first, last = math.min(first, count), math.min(last, count)
  local is_touched = change.state == 'touched'
  local mark = { priority = PRIORITY, sign_hl_group = is_touched and 'HashlineTouchedSign' or nil }
  if change.range['end'].line > change.range.start.line then
    mark.end_row = last - 1
    mark.sign_text = is_touched and '┆' or '▎'
    mark.sign_hl_group = mark.sign_hl_group or 'HashlineChangeSign'
    if change.kind == 'edit' then -- A new file is not tinted from top to bottom.
      mark.line_hl_group = is_touched and 'HashlineTouched' or 'HashlineChange'
    end
  elseif change.kind == 'edit' then
    mark.sign_text = change.range.start.line == 0 and '▔' or '▁'
    mark.sign_hl_group = mark.sign_hl_group or 'HashlineDeletionSign'
  end
  vim.api.nvim_buf_set_extmark(bufnr, NAMESPACE, first - 1, 0, mark)
  vim.api.nvim_buf_set_extmark(bufnr, NAMESPACE, first - 1, 0, {
    virt_text = { { ' ' .. label(change), 'HashlineAuthor' } },
    hl_mode = 'combine',
  })
  if change.kind == 'edit' and change.before ~= '' and is_on('hashline_review_old_lines') then
    draw_old_lines(bufnr, change)
  end
end

local function redraw(bufnr, changes)
  vim.api.nvim_buf_clear_namespace(bufnr, NAMESPACE, 0, -1)
  vim.b[bufnr].hashline_changes = #changes
  if #changes > 0 and is_on('hashline_review_marks') and not buffers.numbers_differ(bufnr) then
    for _, change in ipairs(changes) do
      draw(bufnr, change)
    end
  end
end

function M.refresh(bufnr)
  if not vim.api.nvim_buf_is_loaded(bufnr) then
    return
  end
  local client = buffers.client_of(bufnr)
  if not client then
    return redraw(bufnr, {})
  end
  local tick = vim.b[bufnr].changedtick
  local params = { textDocument = { uri = vim.uri_from_bufnr(bufnr) } }
  client:request('hashline/changes', params, function(_, result)
    if not (result and vim.api.nvim_buf_is_loaded(bufnr)) then
      return
    end
    if vim.b[bufnr].changedtick == tick or #result.changes == 0 then
      redraw(bufnr, result.changes)
    else -- The places are those of an older text.
      vim.defer_fn(function()
        M.refresh(bufnr)
      end, 500)
    end
  end, bufnr)
end

function M.toggle_old_lines()
  vim.g.hashline_review_old_lines = not is_on('hashline_review_old_lines')
  vim.tbl_map(M.refresh, vim.api.nvim_list_bufs())
end

function M.on_changed(_, params, context)
  local client = vim.lsp.get_client_by_id(context.client_id)
  for bufnr in pairs(client and client.attached_buffers or {}) do
    if vim.list_contains(params.uris, vim.uri_from_bufnr(bufnr)) then
      M.refresh(bufnr)
    end
  end
  require('hashline.review').refresh_quickfix()
end

M.define_highlights()

return M
