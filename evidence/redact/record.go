package redact

import (
	"reflect"
	"strings"

	"autonom/evidence"
)

// Record returns a deep copy of rec with every string redacted. Nil lists that
// JSON would show as null come out empty.
func (r *Redactor) Record(rec *evidence.Record) *evidence.Record {
	return Copy(r, rec)
}

// Copy returns a copy of any value, with every string in it redacted.
func Copy[T any](r *Redactor, value T) T {
	return r.clone(reflect.ValueOf(value)).Interface().(T)
}

// clone walks by reflection, so that a new field cannot be forgotten.
func (r *Redactor) clone(v reflect.Value) reflect.Value {
	out := reflect.New(v.Type()).Elem()
	out.Set(v)
	if v.IsZero() && v.Kind() != reflect.Struct {
		return out
	}
	switch v.Kind() {
	case reflect.String:
		out.SetString(r.String(v.String()))
	case reflect.Pointer:
		out.Set(r.clone(v.Elem()).Addr())
	case reflect.Interface:
		out.Set(r.clone(v.Elem()))
	case reflect.Slice:
		out.Set(reflect.MakeSlice(v.Type(), v.Len(), v.Len()))
		fallthrough
	case reflect.Array:
		for i := range v.Len() {
			out.Index(i).Set(r.clone(v.Index(i)))
		}
	case reflect.Map:
		out.Set(reflect.MakeMap(v.Type()))
		for key, value := range v.Seq2() {
			out.SetMapIndex(r.clone(key), r.clone(value))
		}
	case reflect.Struct:
		r.cloneFields(out)
	}
	return out
}

func (r *Redactor) cloneFields(v reflect.Value) {
	for i := range v.NumField() {
		field, tag := v.Field(i), v.Type().Field(i).Tag.Get("json")
		omitted := tag == "-" || strings.Contains(tag, ",omitempty") || strings.Contains(tag, ",omitzero")
		switch {
		case !field.CanSet(), omitted && field.IsZero(): // a zero value stays zero, and so stays out of the JSON
		case field.Kind() == reflect.Slice && field.IsNil():
			field.Set(reflect.MakeSlice(field.Type(), 0, 0))
		default:
			field.Set(r.clone(field))
		}
	}
}
