package git

import (
	"io/fs"
	"syscall"
)

func stampOf(info fs.FileInfo) stamp {
	stat := info.Sys().(*syscall.Stat_t)
	return stamp{info.Mode(), info.Size(), stat.Ino, stat.Ctim.Nano()}
}
