// Package sema resolves names.
package sema

import (
	"context"
	"iter"

	"cudalens/parser/index"
	"cudalens/parser/preproc"
	"cudalens/parser/summary"
	"cudalens/parser/syntax"
	"cudalens/shared/source"
	"cudalens/shared/unit"
)

// Certainty grades an answer.
type Certainty uint8

// The grades.
const (
	Unknown Certainty = iota
	Likely
	Exact
)

// File is one file with everything that it includes. It is safe for concurrent use, and so is all that it returns.
type File struct {
	Path     string
	Text     []byte
	Unit     unit.Unit
	Snapshot *index.Snapshot
	// Record has Includes, Defines, MacroUses, Branches and Problems.
	*preproc.Record
}

// Open analyses a file, once for each snapshot.
func Open(ctx context.Context, snapshot *index.Snapshot, path string) (*File, error) {
	text, err := snapshot.Text(path)
	return &File{Path: path, Text: text, Snapshot: snapshot, Record: &preproc.Record{}}, err
}

// Entity is one declaration. Entities of one File can be compared with ==, or with Same to see through redeclarations.
type Entity struct {
	Name  string
	Kind  summary.Kind
	Flags summary.Flags
	// Macro is set for Kind Macro.
	Macro *preproc.Macro
}

// Location is the place of the name. Path is "" for a predefined macro and may be a builtins virtual path.
func (e *Entity) Location() source.Location { return source.Location{} }

// Extent is the whole declaration, from its template head to its end.
func (e *Entity) Extent() source.Location { return source.Location{} }

// Parent is the namespace, class, enum or function that the entity belongs to, or nil.
func (e *Entity) Parent() *Entity { return nil }

// QualifiedName leaves out inline and unnamed namespaces.
func (e *Entity) QualifiedName() string { return "" }

// Signature spells the declaration without a body.
func (e *Entity) Signature() string { return "" }

// Doc is the raw comment before or beside the declaration, or one of its redeclarations.
func (e *Entity) Doc() string { return "" }

// Type is an object's type, a function's result, an alias's target, or the class or enum itself. It is never nil.
func (e *Entity) Type() *Type { return &Type{} }

// Params returns a function's parameters, unnamed ones too, and whether more may follow.
func (e *Entity) Params() (params []*Entity, variadic bool) { return nil, false }

// TemplateParams returns a template's parameters.
func (e *Entity) TemplateParams() []*Entity { return nil }

// Node is the declaring node: function_definition, declaration, field_declaration, parameter_declaration and so on.
func (e *Entity) Node() *syntax.Node { return nil }

// Body is a function's compound_statement, taken from its definition in this File or its includes, or nil.
func (e *Entity) Body() *syntax.Node { return nil }

// Init is a variable's initializer (an expression, argument_list or initializer_list) or a parameter's default, or nil.
func (e *Entity) Init() *syntax.Node { return nil }

// Value is the value of an integer constant, enumerator or macro.
func (e *Entity) Value() (int64, bool) { return 0, false }

// Space returns Host, Device, both or Global for a function, over all its declarations; a plain function is Host.
// For an object it returns Shared, Constant, Managed, Device or zero.
func (e *Entity) Space() summary.Flags { return 0 }

// Members returns what is declared directly in this class, enum or namespace block, in source order.
func (e *Entity) Members() []*Entity { return nil }

// Redeclarations returns the declarations of the same thing in this File and its includes, e among them.
func (e *Entity) Redeclarations() []*Entity { return nil }

// Same reports whether two entities of one File declare the same thing.
func (e *Entity) Same(other *Entity) bool { return e == other }

// Definitions says where "go to definition" leads, best first, looking through the workspace when the File has only a declaration.
func (e *Entity) Definitions(ctx context.Context) []source.Location { return nil }

// TypeKind is the shape of a type.
type TypeKind uint8

// The shapes. Dependent is a template parameter with no argument.
const (
	UnknownType TypeKind = iota
	Builtin
	Pointer
	Reference
	Array
	ClassType
	EnumType
	FunctionType
	Dependent
)

// Type has its aliases resolved.
type Type struct {
	Kind TypeKind
	// Name spells a Builtin: "void", "bool", "char", "int", "unsigned int", "long", "unsigned long long", "float", "double"...
	Name            string
	Const, Volatile bool
	// Elem is what a pointer, reference or array holds, or a function's result.
	Elem *Type
	// Len is an array's length, or -1.
	Len int64
	// Entity declares a class, enum or template parameter.
	Entity *Entity
}

func (t *Type) String() string { return "" }

// Unref strips a reference.
func (t *Type) Unref() *Type { return t }

// Size is sizeof, where it is certain.
func (t *Type) Size() (int64, bool) { return 0, false }

// Equal compares two known types, ignoring references and top-level qualifiers.
func (t *Type) Equal(other *Type) bool { return false }

// Use is one name in the file's own text, declarations and macros included.
type Use struct {
	source.Span
	Name string
	// Entity is the best target, or nil. Others are the overloads or other-side declarations that could not be ruled out.
	Entity    *Entity
	Others    []*Entity
	Certainty Certainty
	// Declares, Writes, Calls and Launches say what the use does. A launch is also a call.
	Declares, Writes, Calls, Launches bool
	// Node is nil in directives, inactive code and dropped macro arguments.
	Node *syntax.Node
}

// UseAt resolves the name at or just before an offset.
func (f *File) UseAt(offset int) (Use, bool) { return Use{}, false }

// Uses yields, in order, the names that start within a span. It stops when ctx ends.
func (f *File) Uses(ctx context.Context, within source.Span) iter.Seq[Use] {
	return func(func(Use) bool) {}
}

// Occurrence is a use in some file. In is the enclosing function, or nil.
type Occurrence struct {
	Path string
	Use
	In *Entity
}

// Occurrences finds an entity's uses in its own file or, with workspace set, in all files; it finishes the Scan first.
// Those that are not Exact (dependent code, macro bodies, inactive code) may be something else's.
func (e *Entity) Occurrences(ctx context.Context, workspace bool) ([]Occurrence, error) { return nil, nil }

// Declarations returns the file's outermost declarations; Members leads further in.
func (f *File) Declarations() []*Entity { return nil }

// Functions returns the functions that the file's own text defines, methods included.
func (f *File) Functions() []*Entity { return nil }

// FunctionAt returns the function whose definition holds an offset, or nil.
func (f *File) FunctionAt(offset int) *Entity { return nil }

// SpaceAt returns Host, Device or both for the code at an offset, heeding lambdas and __CUDA_ARCH__; zero outside functions.
func (f *File) SpaceAt(offset int) summary.Flags { return 0 }

// NodeAt returns the innermost node at an offset, or nil.
func (f *File) NodeAt(offset int) *syntax.Node { return nil }

// Resolve returns what a name, qualified name, template name or field expression refers to; for a call or launch, the callee.
// This and the next three accept nodes from any Body of this File's entities, headers included.
func (f *File) Resolve(node *syntax.Node) (*Entity, Certainty) { return nil, Unknown }

// Declared returns the locals that a declaration node introduces.
func (f *File) Declared(node *syntax.Node) []*Entity { return nil }

// TypeOf returns the type of an expression or type node, never nil and never a reference.
func (f *File) TypeOf(node *syntax.Node) *Type { return &Type{} }

// Value evaluates an integer constant expression.
func (f *File) Value(node *syntax.Node) (int64, bool) { return 0, false }

// Bindings are template arguments.
type Bindings struct{}

// BindingsOf returns the template arguments, written or deduced, of a call or launch; nil if there are none.
func (f *File) BindingsOf(call *syntax.Node) *Bindings { return nil }

// ValueWith is Value for a node inside a template.
func (f *File) ValueWith(node *syntax.Node, bindings *Bindings) (int64, bool) { return 0, false }

// TypeWith is Entity.Type for an entity inside a template.
func (f *File) TypeWith(e *Entity, bindings *Bindings) *Type { return &Type{} }

// Candidate is a name on offer. Distance is 0 for the innermost scope or the class itself, and grows outwards and through bases.
type Candidate struct {
	*Entity
	Distance int
	// Inaccessible marks a private or protected member seen from outside.
	Inaccessible bool
}

// MembersAt lists what can follow the ".", "->" or "::" before an offset, where part of a name may already be typed.
// The operator is "" when there is none. Overloads are listed one by one.
func (f *File) MembersAt(offset int) (members []Candidate, operator string) { return nil, "" }

// VisibleAt lists the unqualified names, macros too, that are visible at an offset and that match accepts.
func (f *File) VisibleAt(offset int, match func(name string) bool) []Candidate { return nil }

// ExpectedAt is the type wanted at an offset by a call, assignment, initializer, comparison or return. It is never nil.
func (f *File) ExpectedAt(offset int) *Type { return &Type{} }

// Call is a call, construction or launch, possibly half typed.
type Call struct {
	// Candidates are functions, constructors or one macro, best first.
	Candidates []*Entity
	// Argument counts the commas before the offset. InConfig says that it lies between <<< and >>>.
	Argument int
	InConfig bool
}

// CallAt describes the innermost call whose brackets hold an offset.
func (f *File) CallAt(offset int) (Call, bool) { return Call{}, false }
