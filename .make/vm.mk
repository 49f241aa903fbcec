.PHONY: test-vm

# Needs debootstrap, e2fsprogs and qemu-system-x86, and root the first time, to make the image.
VM ?= $(TOOLS)/vm
test-vm: build $(VM)/root.img
	harness/vm/boot $(VM)

$(VM)/root.img: harness/vm/make-image
	harness/vm/make-image $(VM)
