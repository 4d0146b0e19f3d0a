// A program in a module of its own that asks for more nodes like a real corev1.Node.
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	quoratev1 "quorate.invalid/client/gen/quorate/v1"
	"quorate.invalid/client/quorate"
)

func main() {
	var node corev1.Node
	node.Labels = map[string]string{corev1.LabelHostname: "model"}
	node.Status.Capacity = corev1.ResourceList{
		corev1.ResourceCPU:    resource.MustParse("1500m"),
		corev1.ResourceMemory: *resource.NewQuantity(100<<30, resource.BinarySI),
	}

	client, err := quorate.New(quorate.Options{Addresses: os.Args[1:]})
	if err != nil {
		log.Fatal(err)
	}
	defer client.Close()
	asks := []*quoratev1.Ask{quorate.AskLike(node.Labels, node.Status.Capacity, 3)}
	answer, err := client.Reserve(context.Background(), &quoratev1.ReserveRequest{Cluster: "local", Asks: asks})
	if err != nil {
		log.Fatal(err)
	}
	slots := answer.GetReservation().GetSlots()[0]
	fmt.Println(slots.Granted, slots.Node.Labels, slots.Node.Capacity)
}
