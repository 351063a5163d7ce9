; What JavaScript and TypeScript have in common.

(class_declaration name: (_) @name body: (_) @body) @class
(function_declaration name: (_) @name body: (_) @body) @function
(generator_function_declaration name: (_) @name body: (_) @body) @function
((method_definition name: (_) @name body: (_) @body) @constructor (#eq? @name "constructor"))
(method_definition name: (_) @name body: (_) @body) @method

(export_statement "default" @name value: (class body: (_) @body)) @class
(export_statement
  "default" @name
  value: [(arrow_function body: (_) @body) (function_expression body: (_) @body)]) @function

(variable_declarator name: (identifier) @name value: (class body: (_) @body)) @class
(variable_declarator
  name: (identifier) @name
  value: [
    (arrow_function body: (_) @body)
    (function_expression body: (_) @body)
    (generator_function body: (_) @body)]) @function
(pair
  key: (_) @name
  value: [(arrow_function body: (_) @body) (function_expression body: (_) @body)]) @method

((assignment_expression
  left: (member_expression
    object: (member_expression object: (_) @owner property: (_) @_prototype)
    property: (_) @name)
  right: [(arrow_function body: (_) @body) (function_expression body: (_) @body)]) @method
  (#eq? @_prototype "prototype"))
(assignment_expression
  left: (member_expression object: (identifier) @owner property: (_) @name)
  right: [(arrow_function body: (_) @body) (function_expression body: (_) @body)]) @function

(assignment_expression
  left: [
    (identifier) @name
    (member_expression object: (this) property: (_) @name)
    (member_expression object: (member_expression) @owner property: (_) @name)]
  right: [(arrow_function body: (_) @body) (function_expression body: (_) @body)]) @function

((function_expression name: (_) @name body: (_) @body) @function (#set! unless-repeated))
((generator_function name: (_) @name body: (_) @body) @function (#set! unless-repeated))
((class name: (_) @name body: (_) @body) @class (#set! unless-repeated))

(program [
  (lexical_declaration (variable_declarator name: (identifier) @name value: (_)? @body) @variable)
  (variable_declaration (variable_declarator name: (identifier) @name value: (_)? @body) @variable)])
(export_statement
  declaration: (_ (variable_declarator name: (identifier) @name value: (_)? @body) @variable))

((call_expression
  function: (identifier) @_runner
  arguments: (arguments . (string) @name @signature . [(arrow_function) (function_expression)])) @test
  (#any-of? @_runner "describe" "it" "test" "suite"))

(import_statement source: (_) @import)
(export_statement source: (_) @import)
((call_expression function: (identifier) @_require arguments: (arguments . (string) @import))
  (#eq? @_require "require"))

["export" "default" "const" "let" "var"] @prefix
(decorator) @attribute
(comment) @comment
