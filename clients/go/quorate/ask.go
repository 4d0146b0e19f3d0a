package quorate

import (
	"maps"

	quoratev1 "quorate.invalid/client/gen/quorate/v1"
)

// AskLike asks for more nodes like one that exists, or like a template. For a corev1.Node:
//
//	ask := quorate.AskLike(node.Labels, node.Status.Capacity, 3)
//
// The type parameters are inferred. They let it take a corev1.ResourceList without importing k8s.io/api.
func AskLike[Name ~string, Quantity any, Pointer interface {
	*Quantity
	String() string
}](labels map[string]string, capacity map[Name]Quantity, count int32) *quoratev1.Ask {
	shape := &quoratev1.NodeShape{Labels: map[string]string{}, Capacity: map[string]string{}}
	maps.Copy(shape.Labels, labels)
	// These are the model's own, and a new node will have others.
	delete(shape.Labels, "kubernetes.io/hostname")
	delete(shape.Labels, ReservationAnnotation)
	for name, amount := range capacity {
		shape.Capacity[string(name)] = Pointer(&amount).String()
	}
	return &quoratev1.Ask{Node: shape, Count: count}
}
