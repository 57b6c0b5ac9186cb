//go:build !unix

package fix

import "os"

// keepOwner has nothing to do where a new file inherits its rights from its folder.
func keepOwner(string, os.FileInfo) {}
