((module name: (_) @name @signature) @module (#set! qualified))
((class name: (_) @name superclass: (_) @signature) @class (#set! qualified))
((class name: (_) @name @signature) @class (#set! qualified))
(method name: (_) @name parameters: (_) @signature) @function
(method name: (_) @name @signature) @function
(singleton_method name: (_) @name parameters: (_) @signature) @method
(singleton_method name: (_) @name @signature) @method

(assignment left: (constant) @name @signature) @constant

((call
  method: (identifier) @_runner
  arguments: (argument_list . (_) @name @signature)
  block: (do_block)) @test
  (#any-of? @_runner "describe" "context" "it" "test"))

((call method: (identifier) @_require arguments: (argument_list . (string) @import))
  (#any-of? @_require "require" "require_relative"))

((call method: (identifier) @prefix arguments: (argument_list . [(method) (singleton_method)])))
(heredoc_body) @heredoc
(comment) @comment
