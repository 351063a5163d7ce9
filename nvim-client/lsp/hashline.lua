local buffers = require('hashline.buffers')
local edits = require('hashline.edits')
local hints = require('hashline.hints')

---@type vim.lsp.Config
return {
  cmd = { 'hashline', 'serve' },
  root_dir = function(bufnr, on_dir)
    if buffers.is_a_file(bufnr) then
      on_dir(buffers.workspace_of(bufnr))
    end
  end,
  -- An agent must see each keystroke before it edits, and one costs the server very little.
  flags = { debounce_text_changes = 0 },
  capabilities = {
    workspace = { fileOperations = { willRename = true, didRename = true } },
    experimental = {
      hashline = {
        applyEdit = true,
        changedOnDisk = true,
        endHints = true,
        merge = true,
        review = true,
      },
    },
  },
  handlers = {
    ['hashline/changedOnDisk'] = function(_, params)
      buffers.reload_if_clean(vim.uri_to_bufnr(params.uri))
    end,
    ['hashline/applyEdit'] = edits.apply,
    ['hashline/changesChanged'] = function(...)
      require('hashline.review_marks').on_changed(...)
    end,
    ['hashline/isModified'] = function(_, params)
      return { modified = vim.bo[vim.uri_to_bufnr(params.uri)].modified }
    end,
    ['hashline/merged'] = function(_, params)
      buffers.accept_file(vim.uri_to_bufnr(params.uri))
    end,
    ['hashline/save'] = edits.save,
    ['$/hashline/ping'] = function()
      return vim.NIL
    end,
    ['textDocument/inlayHint'] = hints.on_hints,
    ['workspace/inlayHint/refresh'] = hints.on_refresh,
  },
  commands = {
    ['hashline.showCitations'] = function(command, context)
      require('hashline.commands').list_citations(command.arguments[1].locations, context.bufnr)
    end,
  },
}
