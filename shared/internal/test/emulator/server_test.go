package emulator

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/ec2"

	"github.com/burstguard/burstguard/internal/awstest"
)

// patience bounds every wait. It is no measure of speed.
const patience = 3 * time.Minute

// server is an emulator in a child process.
type server struct {
	logPath string
	stop    func()
}

// startServer runs a program with none of the caller's environment but PATH, and waits until it listens on address.
func startServer(address string, env []string, program string, args ...string) (*server, error) {
	log, err := os.CreateTemp(workDir, program+"-*.log")
	if err != nil {
		return nil, err
	}
	defer log.Close()
	ctx, cancel := context.WithCancel(context.Background())
	command := exec.CommandContext(ctx, program, args...)
	command.Env = append(append(awstest.Environment(), "PATH="+os.Getenv("PATH")), env...)
	command.Stdout, command.Stderr = log, log
	command.Cancel, command.WaitDelay = func() error { return command.Process.Signal(os.Interrupt) }, 2*time.Second
	if err := command.Start(); err != nil {
		cancel()
		return nil, fmt.Errorf(`%w ("make tools" installs it)`, err)
	}
	exited := make(chan struct{})
	go func() {
		_ = command.Wait() // its log says why
		close(exited)
	}()
	s := &server{logPath: log.Name(), stop: func() { cancel(); <-exited }}
	for deadline := time.After(patience); ; {
		if connection, err := net.Dial("tcp", address); err == nil {
			return s, connection.Close()
		}
		select {
		case <-exited:
			return nil, fmt.Errorf("%s exited:\n%s", program, s.log())
		case <-deadline:
			s.stop()
			return nil, fmt.Errorf("%s does not listen on %s:\n%s", program, address, s.log())
		case <-time.After(20 * time.Millisecond):
		}
	}
}

func (s *server) log() string {
	content, err := os.ReadFile(s.logPath)
	if err != nil {
		return err.Error()
	}
	return string(content)
}

// freeAddresses returns distinct loopback addresses that nothing listens on.
func freeAddresses(n int) ([]string, error) {
	var addresses []string
	for range n {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		defer listener.Close()
		addresses = append(addresses, listener.Addr().String())
	}
	return addresses, nil
}

var stopMoto = func() {}

// motoURL starts the one moto server that the tests share, since it takes seconds to load its data.
var motoURL = sync.OnceValues(func() (string, error) {
	addresses, err := freeAddresses(1)
	if err != nil {
		return "", err
	}
	host, port, err := net.SplitHostPort(addresses[0])
	if err != nil {
		return "", err
	}
	moto, err := startServer(addresses[0], []string{"MOTO_EC2_LOAD_DEFAULT_AMIS=false"}, "moto_server", "-H", host, "-p", port)
	if err != nil {
		return "", err
	}
	stopMoto = moto.stop
	url := "http://" + addresses[0]
	return url, loadEC2(url)
})

// patientEC2 makes each call once, and waits for it. moto ignores client tokens, so a call that is made again after a
// timeout creates a second resource.
func patientEC2(moto string) *ec2.Client {
	return ec2.New(ec2.Options{
		BaseEndpoint: &moto, Region: stack.Region,
		Credentials: credentials.NewStaticCredentialsProvider("testing", "testing", ""),
		HTTPClient:  &http.Client{Timeout: patience}, Retryer: aws.NopRetryer{},
	})
}

// loadEC2 makes the first call, on which moto loads its model of EC2. On a fresh or busy machine that takes longer than
// burstguard's clients wait.
func loadEC2(moto string) error {
	_, err := patientEC2(moto).DescribeVolumes(context.Background(), &ec2.DescribeVolumesInput{})
	return err
}
