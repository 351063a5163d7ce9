-- Drawing the anchors that stand after their lines: by default on the cursor's line, the selection
-- and cited lines. Neovim would draw every hint, and in the way of the cursor at a line's end.
local M = {}

-- Finding the cited lines costs more than hints do, so it waits for a pause in typing.
local PAUSE_MS = 300
local INTRODUCTION = 'Hashline: codes like 12:3c8 are line anchors. :HashlineToggle hides them.'
local namespace = vim.api.nvim_create_namespace('hashline.anchors')
local known = {} -- By buffer: `version`, `labels` by line, and `cited`, which is nil for all lines.
local is_introduced = false

function M.is_in_diff(bufnr)
  return vim.iter(vim.fn.win_findbuf(bufnr)):any(function(window)
    return vim.wo[window].diff
  end)
end

--- Says what the anchors are, the first time that this user sees one.
local function introduce()
  is_introduced = true
  local marker = vim.fs.joinpath(vim.fn.stdpath('state'), 'hashline-introduced')
  if not vim.uv.fs_stat(marker) then
    pcall(vim.fn.writefile, {}, marker)
    vim.notify(INTRODUCTION)
  end
end

--- The spans of lines that show their anchors, each from 0 and without its last.
local function wanted(bufnr, cited)
  if not cited then
    return { { 0, math.huge } }
  elseif bufnr ~= vim.api.nvim_get_current_buf() then
    return cited
  end
  local cursor, other_end = vim.fn.line('.'), vim.fn.line('v')
  local selected = { math.min(cursor, other_end) - 1, math.max(cursor, other_end) }
  return vim.list_extend({ selected }, cited)
end

function M.draw(bufnr)
  local state = known[bufnr]
  if not state or not vim.api.nvim_buf_is_loaded(bufnr) then
    return
  end
  local is_on = vim.lsp.inlay_hint.is_enabled({ bufnr = bufnr }) and not M.is_in_diff(bufnr)
  if is_on and state.version ~= vim.lsp.util.buf_versions[bufnr] then
    return -- What is drawn moves with the text until the next answer.
  elseif is_on and state.has_all and not state.cited then
    return -- Moving the cursor changes nothing.
  end
  state.has_all = is_on and not state.cited
  vim.api.nvim_buf_clear_namespace(bufnr, namespace, 0, -1)
  local spans = is_on and wanted(bufnr, state.cited) or {}
  for line, label in pairs(state.labels) do
    for _, span in ipairs(spans) do
      if span[1] <= line and line < span[2] then
        local mark = { virt_text = { { ' ' .. label, 'LspInlayHint' } }, hl_mode = 'combine' }
        vim.api.nvim_buf_set_extmark(bufnr, namespace, line, 0, mark)
        if not is_introduced then
          introduce()
        end
        break
      end
    end
  end
end

local function ask_for_cited(client, bufnr, state)
  local params = { textDocument = { uri = vim.uri_from_bufnr(bufnr) } }
  client:request('hashline/citedLines', params, function(failure, cited)
    if not failure and known[bufnr] == state then
      state.cited = cited
      M.draw(bufnr)
    end
  end, bufnr)
end

--- Keeps and draws the hints that stand after their lines, and returns the others.
function M.take(hints, context)
  local bufnr, others = context.bufnr, {}
  local is_current = context.version == vim.lsp.util.buf_versions[bufnr]
  if not (is_current and vim.api.nvim_buf_is_loaded(bufnr)) then
    return others
  end
  local former = known[bufnr] or { cited = {} }
  local state = { version = context.version, labels = {}, cited = former.cited }
  for _, hint in ipairs(hints) do
    if not hint.paddingLeft then
      table.insert(others, hint)
    elseif hint.position.character > 0 then
      state.labels[hint.position.line] = hint.label
    end
  end
  known[bufnr] = state
  M.draw(bufnr)
  vim.defer_fn(function()
    local client = vim.lsp.get_client_by_id(context.client_id)
    if client and known[bufnr] == state and next(state.labels) then
      ask_for_cited(client, bufnr, state)
    end
  end, PAUSE_MS)
  return M.is_in_diff(bufnr) and {} or others
end

function M.forget(bufnr)
  known[bufnr] = nil
  vim.api.nvim_buf_clear_namespace(bufnr, namespace, 0, -1)
end

function M.draw_visible()
  for _, window in ipairs(vim.api.nvim_tabpage_list_wins(0)) do
    M.draw(vim.api.nvim_win_get_buf(window))
  end
end

return M
