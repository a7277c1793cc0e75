;;; cudalens.el --- CUDA language server and GPU debugger  -*- lexical-binding: t -*-

;; Version: 0.1.0
;; Package-Requires: ((emacs "28.1"))
;; Keywords: languages, tools

;;; Commentary:

;; Connects eglot or lsp-mode, and dape or dap-mode, to the cudalens
;; program, which holds the logic.  Call `cudalens-setup' once.

;;; Code:

(require 'cc-mode)
(require 'cl-lib)
(require 'find-file)
(require 'flymake)
(require 'jsonrpc)
(require 'project)
(require 'seq)
(require 'subr-x)
(require 'tabulated-list)
(require 'url-util)

(defvar dape-configs)
(defvar dape-request-timeout)
(defvar eglot-server-programs)
(defvar lsp-language-id-configuration)
(declare-function dap--cur-session-or-die "ext:dap-mode")
(declare-function dap--make-request "ext:dap-mode")
(declare-function dap--send-message "ext:dap-mode")
(declare-function dap-debug "ext:dap-mode")
(declare-function dap-register-debug-provider "ext:dap-mode")
(declare-function dap-register-debug-template "ext:dap-mode")
(declare-function dape "ext:dape")
(declare-function dape--live-connection "ext:dape")
(declare-function dape-request "ext:dape")
(declare-function eglot-current-server "ext:eglot")
(declare-function eglot-ensure "ext:eglot")
(declare-function lsp-deferred "ext:lsp-mode")
(declare-function lsp-register-client "ext:lsp-mode")
(declare-function lsp-request-async "ext:lsp-mode")
(declare-function lsp-stdio-connection "ext:lsp-mode")
(declare-function make-lsp-client "ext:lsp-mode")

(defgroup cudalens nil
  "CUDA language server and GPU debugger."
  :group 'tools)

(defcustom cudalens-program "cudalens"
  "The cudalens program."
  :type 'string
  :risky t)

(defcustom cudalens-language-client 'eglot
  "The client that starts in CUDA buffers, if any."
  :type '(choice (const eglot) (const lsp-mode) (const nil)))

(defcustom cudalens-extra-modes nil
  "Modes to serve besides CUDA's, such as `c++-mode' or `cmake-mode'.
Set this before `cudalens-setup' runs."
  :type '(repeat symbol))

(defcustom cudalens-settings nil
  "Settings for the language server, such as (:architecture \"sm_90\").
Restart the server after changing them."
  :type 'plist
  :risky t)

;;;; The CUDA mode

(defconst cudalens--cuda-modes '(cudalens-cuda-mode cuda-mode cuda-ts-mode))

(defconst cudalens--font-lock-keywords
  `((,(regexp-opt '("__global__" "__device__" "__host__" "__shared__" "__constant__" "__managed__"
                    "__restrict__" "__forceinline__" "__noinline__" "__launch_bounds__" "__grid_constant__")
                  'symbols)
     0 font-lock-keyword-face)
    (,(regexp-opt '("threadIdx" "blockIdx" "blockDim" "gridDim" "warpSize") 'symbols)
     0 font-lock-builtin-face)))

;;;###autoload
(define-derived-mode cudalens-cuda-mode c++-mode "CUDA"
  "Major mode for CUDA C++, used where `cuda-mode' is not installed."
  ;; The Flymake back ends that C++ brings would run the project's Makefile.
  (setq-local flymake-diagnostic-functions nil)
  (font-lock-add-keywords nil cudalens--font-lock-keywords))

;;;; Language clients

(defun cudalens--plist (object)
  "Return the JSON OBJECT as a plist.  lsp-mode and dap-mode use tables."
  (cond ((hash-table-p object)
         (cl-loop for key being the hash-keys of object using (hash-values value)
                  append (list (intern (concat ":" key)) (cudalens--plist value))))
        ((and (proper-list-p object) object (not (keywordp (car object)))) (cudalens--plist (vconcat object)))
        ((vectorp object) (vconcat (mapcar #'cudalens--plist object)))
        (t object)))

(defun cudalens--initialization-options (&optional _server)
  "Return what the language server is told when it starts."
  `(:clientCommands ["cudalens.debug"] ,@cudalens-settings))

(defun cudalens--decode (path)
  "Return PATH with any UTF-8 bytes in it turned into text."
  (decode-coding-string (encode-coding-string path 'utf-8) 'utf-8))

(defun cudalens--setup-eglot ()
  "Tell eglot about the language server."
  (add-to-list 'eglot-server-programs
               `((,@(mapcar (lambda (mode) (list mode :language-id "cuda")) cudalens--cuda-modes)
                  ,@cudalens-extra-modes)
                 ,cudalens-program "lsp" :initializationOptions cudalens--initialization-options))
  ;; The eglot of Emacs 30 leaves paths undecoded, and so drops the diagnostics of a file with accents.
  (advice-add 'eglot-uri-to-path :filter-return #'cudalens--decode)
  ;; eglot has no table of client commands, and renamed this function in version 1.16.
  (if (fboundp 'eglot-execute)
      (advice-add 'eglot-execute :before-until #'cudalens--eglot-execute)
    (advice-add 'eglot-execute-command :before-until #'cudalens--eglot-execute-command)))

(defun cudalens--eglot-execute-command (_server command arguments)
  "Carry out COMMAND with ARGUMENTS and return t, if it is this client's."
  (when (equal (format "%s" command) "cudalens.debug")
    (cudalens--debug-at (elt arguments 0))
    t))

(defun cudalens--eglot-execute (server action)
  "Carry out SERVER's ACTION and return t, if it is this client's."
  (cudalens--eglot-execute-command server (plist-get action :command) (plist-get action :arguments)))

(defun cudalens--setup-lsp-mode ()
  "Tell lsp-mode about the language server."
  (dolist (mode cudalens--cuda-modes)
    (add-to-list 'lsp-language-id-configuration (cons mode "cuda")))
  (let ((handlers (make-hash-table :test #'equal)))
    (puthash "cudalens.debug"
             (lambda (command) (cudalens--debug-at (elt (plist-get (cudalens--plist command) :arguments) 0)))
             handlers)
    (lsp-register-client
     (make-lsp-client :server-id 'cudalens
                      :new-connection (lsp-stdio-connection (lambda () (list cudalens-program "lsp")))
                      :major-modes (append cudalens--cuda-modes cudalens-extra-modes)
                      :priority 1
                      :initialization-options #'cudalens--initialization-options
                      :action-handlers handlers))))

(defun cudalens--start-language-client ()
  "Start `cudalens-language-client' in this buffer, if it is installed."
  (when (and buffer-file-name cudalens-language-client (require cudalens-language-client nil t))
    (if (eq cudalens-language-client 'eglot) (eglot-ensure) (lsp-deferred))))

(defun cudalens--served-p ()
  "Return non-nil if a language client serves this buffer."
  (or (bound-and-true-p lsp-mode) (and (featurep 'eglot) (eglot-current-server))))

(defun cudalens--ask-server (method params receive)
  "Send METHOD and PARAMS to the language server, and its answer to RECEIVE."
  (cond ((not (cudalens--served-p))
         (user-error "No language server serves this buffer; start one with M-x eglot or M-x lsp"))
        ((bound-and-true-p lsp-mode) (lsp-request-async method params receive))
        (t (jsonrpc-async-request (eglot-current-server) (intern (concat ":" method)) params
                                  :timeout nil :success-fn receive
                                  :error-fn (lambda (err) (message "cudalens: %s" (plist-get err :message)))))))

(defun cudalens--execute (command argument &optional receive)
  "Run the language server's COMMAND on ARGUMENT, and show the text it returns.
RECEIVE takes an answer that is not text."
  (cudalens--ask-server "workspace/executeCommand" `(:command ,command :arguments [,argument])
                        (lambda (result)
                          (cond (receive (funcall receive (cudalens--plist result)))
                                ((stringp result) (with-help-window "*cudalens*" (princ result)))))))

(defun cudalens--uri (&optional file)
  "Return the address of FILE, or of this buffer's file."
  (unless (or file buffer-file-name) (user-error "This buffer has no file; save it first"))
  (concat "file://" (mapconcat #'url-hexify-string (split-string (file-local-name (or file buffer-file-name)) "/") "/")))

(defun cudalens-switch ()
  "Switch between source and header.
In a buffer that no server has, Emacs's own search stands in."
  (interactive)
  (if (not (cudalens--served-p))
      (let ((ff-other-file-alist (append '(("\\.h\\(pp\\)?\\'" (".cu" ".cpp" ".cc" ".c"))) cc-other-file-alist)))
        (ff-find-other-file nil t))
    (cudalens--ask-server
     "textDocument/switchSourceHeader" `(:uri ,(cudalens--uri))
     (let ((remote (file-remote-p default-directory)))
       (lambda (other)
         (if (stringp other)
             (find-file (concat remote (cudalens--decode (url-unhex-string (string-remove-prefix "file://" other)))))
           (message "No source or header shares this file's name or its functions")))))))

(define-minor-mode cudalens-keys-mode
  "Keys for cudalens's commands in source files."
  :keymap `((,(kbd "C-c C-f") . cudalens-switch)))

(defun cudalens-flags ()
  "Show the compiler flags of this file, and where they come from."
  (interactive)
  (cudalens--execute "cudalens.showFlags" `(:uri ,(cudalens--uri))))

(defun cudalens-run (tool program arguments)
  "Run the checker or profiler TOOL on PROGRAM with the list ARGUMENTS."
  (interactive
   (list (completing-read "Tool: " '("memcheck" "racecheck" "initcheck" "synccheck" "ncu" "nsys" "coredump" "nan"
                                     "valgrind" "helgrind" "asan" "tsan" "must"))
         (read-file-name "Program: " nil nil t)
         (split-string-shell-command (read-string "Arguments: "))))
  (cudalens--execute "cudalens.run" (list :tool tool :program (expand-file-name program) :args (vconcat arguments)
                                          :cwd (expand-file-name default-directory))))

(defun cudalens-import (report)
  "Show the findings in REPORT, which a checker or profiler made elsewhere."
  (interactive "fReport: ")
  (cudalens--execute "cudalens.import" `(:path ,(expand-file-name report))))

(defun cudalens-clear ()
  "Clear the findings of earlier runs."
  (interactive)
  (cudalens--execute "cudalens.clearRuns" `(:uri ,(cudalens--uri))))

(defun cudalens-trust ()
  "Let cudalens run this project's build tools and compiler."
  (interactive)
  (cudalens--execute "cudalens.trust" `(:uri ,(cudalens--uri))))

;;;; Generated code

(defconst cudalens--assembly-buffer "*cudalens assembly*")

(defvar cudalens--assembly nil
  "The listing on show: its :source buffer, its :request, and its rows' :lines.")

(defvar cudalens--assembly-marks nil
  "The overlays on the lines that belong to the one at point.")

(defun cudalens--highlight (buffer lines)
  "Highlight LINES in BUFFER, and bring the first into view."
  (with-current-buffer buffer
    (dolist (line (reverse lines))
      (save-excursion
        (save-restriction
          (widen)
          (goto-char (point-min))
          (forward-line (1- line))
          (push (make-overlay (point) (line-beginning-position 2)) cudalens--assembly-marks)
          (overlay-put (car cudalens--assembly-marks) 'face 'secondary-selection))))
    (when-let* ((window (and lines (get-buffer-window))))
      (set-window-point window (overlay-start (car cudalens--assembly-marks))))))

(defun cudalens--follow-assembly ()
  "Highlight what belongs to the line at point, in the listing or its source."
  (mapc #'delete-overlay cudalens--assembly-marks)
  (setq cudalens--assembly-marks nil)
  (let ((source (plist-get cudalens--assembly :source))
        (lines (plist-get cudalens--assembly :lines))
        (view (get-buffer cudalens--assembly-buffer))
        (at (line-number-at-pos nil t)))
    (cond ((not (and view (buffer-live-p source) (not (buffer-modified-p source)) (get-buffer-window view))))
          ((eq (current-buffer) source)
           (cudalens--highlight view (cl-loop for from across lines for row from 1 when (seq-contains-p from at) collect row)))
          ((and (eq (current-buffer) view) (<= at (length lines)))
           (cudalens--highlight source (append (aref lines (1- at)) nil))))))

(defun cudalens--fill-assembly (assembly)
  "Put the rows of ASSEMBLY in the listing, and link them to the source."
  (setq cudalens--assembly (plist-put cudalens--assembly :lines (plist-get assembly :lines)))
  (with-current-buffer cudalens--assembly-buffer
    (let ((inhibit-read-only t))
      (erase-buffer)
      (save-excursion (insert (mapconcat #'identity (plist-get assembly :rows) "\n")))))
  (with-current-buffer (plist-get cudalens--assembly :source) (cudalens--follow-assembly)))

(defun cudalens--show-assembly (request)
  "Show beside this buffer the listing that REQUEST asks for."
  (let ((source (current-buffer)))
    (add-hook 'post-command-hook #'cudalens--follow-assembly nil t)
    (add-hook 'after-save-hook #'cudalens--refresh-assembly 90)
    (cudalens--execute
     "cudalens.showAssembly" request
     (lambda (assembly)
       (when (buffer-live-p source)
         (setq cudalens--assembly (list :source source :request (plist-put (copy-sequence request) :kernel (plist-get assembly :kernel))))
         (with-current-buffer (get-buffer-create cudalens--assembly-buffer)
           (special-mode)
           (add-hook 'post-command-hook #'cudalens--follow-assembly nil t)
           (display-buffer (current-buffer) '((display-buffer-reuse-window display-buffer-in-direction) (direction . right))))
         (cudalens--fill-assembly assembly))))))

(defun cudalens--refresh-assembly ()
  "Fetch the listing again, if it is in view.
Another file than its source may be a header, or instantiate its templates."
  (let ((source (plist-get cudalens--assembly :source))
        (request (plist-get cudalens--assembly :request))
        (view (get-buffer cudalens--assembly-buffer)))
    (when (and view (buffer-live-p source) (not (buffer-modified-p source)) (cudalens--served-p))
      (when (and (eq source (current-buffer)) (plist-get cudalens--assembly :lines))
        (setq cudalens--assembly (plist-put cudalens--assembly :lines nil))
        (with-current-buffer view
          (let ((inhibit-read-only t))
            (save-excursion (goto-char (point-min)) (insert "// Out of date: this is from before the last save.\n")))))
      (with-current-buffer source
        (when (and (get-buffer-window view t) (cudalens--served-p))
          (cudalens--execute "cudalens.showAssembly" request
                             (lambda (assembly)
                               (when (and (eq request (plist-get cudalens--assembly :request)) (buffer-live-p source) (buffer-live-p view))
                                 (cudalens--fill-assembly assembly)))))))))

(defun cudalens-sass ()
  "Show the SASS of the kernel at point."
  (interactive)
  (cudalens--show-assembly (list :uri (cudalens--uri) :line (line-number-at-pos nil t) :form "sass")))

(defun cudalens-ptx ()
  "Show the PTX of the kernel at point."
  (interactive)
  (cudalens--show-assembly (list :uri (cudalens--uri) :line (line-number-at-pos nil t) :form "ptx")))

;;;; CUDA in Python strings

;; eglot gives a buffer one server, and that is the user's Python server.  So these buffers have a connection of their own.

(defvar cudalens--python-servers nil
  "The connection of each project, by its folder.")

(defvar-local cudalens--python-sent nil
  "The connection that has this buffer's text, and the tick of that text.")

(defun cudalens--python-server ()
  "Return the connection for this buffer's project, started if need be."
  (let* ((project (project-current))
         (root (expand-file-name (if project (project-root project) default-directory)))
         (server (cdr (assoc root cudalens--python-servers))))
    (unless (and server (jsonrpc-running-p server))
      (setq server (make-instance
                    'jsonrpc-process-connection :name "cudalens-python"
                    :process (lambda (&rest _)
                               (make-process :name "cudalens-python" :command (list cudalens-program "lsp") :noquery t
                                             :connection-type 'pipe :coding 'utf-8-emacs-unix :file-handler t
                                             :stderr (get-buffer-create "*cudalens-python stderr*")))))
      (jsonrpc-request server :initialize
                       `(:rootUri ,(cudalens--uri root) :initializationOptions ,(cudalens--initialization-options)
                                  :capabilities (:general (:positionEncodings ["utf-8"]))))
      (jsonrpc-notify server :initialized (make-hash-table))
      (push (cons root server) cudalens--python-servers))
    server))

(defun cudalens--python-sync ()
  "Give the server this buffer's text if it has changed, and return the server."
  (let* ((server (cudalens--python-server))
         (state (cons server (buffer-chars-modified-tick))))
    (unless (equal state cudalens--python-sent)
      (let ((text (save-restriction (widen) (buffer-substring-no-properties (point-min) (point-max))))
            (document (list :uri (cudalens--uri) :version (cdr state))))
        (if (eq server (car cudalens--python-sent))
            (jsonrpc-notify server :textDocument/didChange `(:textDocument ,document :contentChanges [(:text ,text)]))
          (jsonrpc-notify server :textDocument/didOpen `(:textDocument (,@document :languageId "python" :text ,text)))))
      (setq cudalens--python-sent state))
    server))

(defun cudalens--python-close ()
  "Tell the server that this buffer is no longer open."
  (when (and cudalens--python-sent (jsonrpc-running-p (car cudalens--python-sent)))
    (jsonrpc-notify (car cudalens--python-sent) :textDocument/didClose `(:textDocument (:uri ,(cudalens--uri)))))
  (setq cudalens--python-sent nil))

(defun cudalens--python-here ()
  "Return the parameters of a request about point."
  `(:textDocument (:uri ,(cudalens--uri))
                  :position (:line ,(1- (line-number-at-pos nil t))
                                   :character ,(- (position-bytes (point)) (position-bytes (line-beginning-position))))))

(defun cudalens--python-point (position)
  "Return the place in this buffer of the server's POSITION."
  (save-excursion
    (save-restriction
      (widen)
      (goto-char (point-min))
      (forward-line (plist-get position :line))
      (or (byte-to-position (+ (position-bytes (point)) (plist-get position :character))) (point-max)))))

(defun cudalens--python-diagnostic (item)
  "Return the server's diagnostic ITEM as Flymake's."
  (let ((range (plist-get item :range)))
    (flymake-make-diagnostic (current-buffer)
                             (cudalens--python-point (plist-get range :start)) (cudalens--python-point (plist-get range :end))
                             (pcase (plist-get item :severity) (1 :error) (2 :warning) (_ :note))
                             (plist-get item :message))))

(defun cudalens--python-flymake (report &rest _)
  "Pass the findings in this buffer's CUDA to REPORT."
  (let ((buffer (current-buffer))
        (tick (buffer-chars-modified-tick)))
    (jsonrpc-async-request
     (cudalens--python-sync) :textDocument/diagnostic `(:textDocument (:uri ,(cudalens--uri)))
     :timeout nil
     :success-fn (lambda (result)
                   (when (and (buffer-live-p buffer) (eql tick (buffer-chars-modified-tick buffer)))
                     (with-current-buffer buffer
                       (funcall report (seq-map #'cudalens--python-diagnostic (plist-get result :items)))))))))

(defun cudalens--python-eldoc (show &rest _)
  "Pass what is known of the CUDA at point to SHOW."
  (when (nth 3 (syntax-ppss))
    (jsonrpc-async-request (cudalens--python-sync) :textDocument/hover (cudalens--python-here)
                           :success-fn (lambda (result) (funcall show (plist-get (plist-get result :contents) :value))))
    t))

(defun cudalens--python-complete ()
  "Complete the CUDA at point, if it is in a string that holds some."
  (when-let* (((nth 3 (syntax-ppss)))
              (answer (jsonrpc-request (cudalens--python-sync) :textDocument/completion (cudalens--python-here) :cancel-on-input t))
              (items (append (plist-get answer :items) nil)))
    (list (cudalens--python-point (plist-get (plist-get (plist-get (car items) :textEdit) :range) :start))
          (point)
          (mapcar (lambda (item) (plist-get item :label)) items))))

(defun cudalens--python-hooks ()
  "Add or remove this buffer's hooks.  eglot and lsp-mode replace them on starting."
  (pcase-dolist (`(,hook . ,function) '((flymake-diagnostic-functions . cudalens--python-flymake)
                                        (eldoc-documentation-functions . cudalens--python-eldoc)
                                        (completion-at-point-functions . cudalens--python-complete)
                                        (kill-buffer-hook . cudalens--python-close)))
    (if (bound-and-true-p cudalens-python-mode) (add-hook hook function -90 t) (remove-hook hook function t))))

(define-minor-mode cudalens-python-mode
  "Serve CUDA inside Python strings, beside any Python server."
  :lighter " CUDA"
  (cudalens--python-hooks)
  (dolist (hook '(eglot-managed-mode-hook lsp-managed-mode-hook))
    (add-hook hook #'cudalens--python-hooks 90 t))
  (if cudalens-python-mode (flymake-mode 1) (cudalens--python-close)))

(defun cudalens--python-start ()
  "Turn `cudalens-python-mode' on if this buffer has to do with CUDA."
  (when (and buffer-file-name
             (save-excursion
               (goto-char (point-min))
               (re-search-forward (regexp-opt '("__global__" "__device__" "cpp_extension" "RawKernel" "RawModule")) nil t)))
    (cudalens-python-mode)))

;;;; Debug clients

(defconst cudalens--launch-seconds 300
  "How long dape waits for an answer.  A launch can include a build.")

(defun cudalens--dape-wait-longer (config)
  "Give the adapter time to answer, and return CONFIG."
  (setq dape-request-timeout (max dape-request-timeout cudalens--launch-seconds))
  config)

(defun cudalens--dape-config (settings)
  "Return a dape configuration for the launch SETTINGS."
  `(modes ,cudalens--cuda-modes command ,cudalens-program command-args ("dap") fn cudalens--dape-wait-longer
          :type "cudalens" :request "launch" :askForTarget t ,@settings))

(defun cudalens--setup-dape ()
  "Tell dape about the debug adapter."
  (advice-add 'dape-handle-event :before-until #'cudalens--dape-event)
  (setf (alist-get 'cudalens dape-configs)
        (cudalens--dape-config '(command-cwd dape-command-cwd :program dape-buffer-default))))

(defun cudalens--setup-dap-mode ()
  "Tell dap-mode about the debug adapter."
  (advice-add 'dap-handle-event :before-until #'cudalens--dap-mode-event)
  (dap-register-debug-provider "cudalens" (lambda (config) (plist-put (plist-put config :askForTarget t)
                                                                      :dap-server-path (list cudalens-program "dap"))))
  (dap-register-debug-template "CUDA: build and debug this file"
                               (list :type "cudalens" :request "launch" :name "cudalens" :program "${file}")))

(defun cudalens--launch (settings)
  "Start a debug session with the launch SETTINGS."
  (cond ((and (not (featurep 'dap-mode)) (require 'dape nil t))
         (dape (cudalens--dape-config settings)))
        ((require 'dap-mode nil t)
         (dap-debug (append settings (list :type "cudalens" :request "launch" :name "cudalens"))))
        (t (user-error "Debugging needs dape or dap-mode; install one of them"))))

(defun cudalens--debug-at (target)
  "Carry out the language server's command to debug TARGET."
  (let* ((path (string-remove-prefix "file://" (plist-get target :uri)))
         (file (cudalens--decode (url-unhex-string path)))
         (condition (plist-get target :condition))
         (settings (or (plist-get target :configuration)
                       `(:program ,(expand-file-name (read-file-name "Program, or one of its source files: " nil file t))))))
    (cudalens--launch
     (if (plist-member settings :stopAt)
         settings
       `(,@settings :stopAt (:file ,file :line ,(plist-get target :line) ,@(and condition `(:condition ,condition))))))))

(defun cudalens-debug (&optional condition)
  "Debug a program, stopping at this line.  With a prefix, ask for a CONDITION."
  (interactive (list (and current-prefix-arg (read-string "Condition: "))))
  (cudalens--debug-at (list :uri (cudalens--uri) :line (line-number-at-pos nil t) :condition condition)))

(defun cudalens-core (core)
  "Open the GPU core dump CORE."
  (interactive "fCore dump: ")
  (cudalens--launch (list :coreFile (expand-file-name core))))

(defun cudalens--request (command arguments on-answer)
  "Send COMMAND with ARGUMENTS to the adapter, and pass the body to ON-ANSWER."
  (let ((finish (lambda (body err) (if err (message "cudalens: %s" err) (funcall on-answer body))))
        (connection (and (featurep 'dape) (or (dape--live-connection 'stopped t) (dape--live-connection 'last t)))))
    (cond (connection (dape-request connection (intern (concat ":" command)) arguments finish))
          ((featurep 'dap-mode)
           (dap--send-message (dap--make-request command arguments)
                              (lambda (reply)
                                (funcall finish (cudalens--plist (gethash "body" reply))
                                         (unless (gethash "success" reply) (gethash "message" reply))))
                              (dap--cur-session-or-die)))
          (t (user-error "No debug session is active; start one with M-x cudalens-debug")))))

;;;; GPU focus and lanes

(defun cudalens--tuple (coordinates)
  "Return COORDINATES as text."
  (format "(%s)" (mapconcat #'number-to-string coordinates ",")))

(defun cudalens-focus (place)
  "Move the GPU focus to PLACE, such as \"block 1,1,0 thread 4,5,0\"."
  (interactive "sGPU focus (such as block 1,1,0 thread 4,5,0): ")
  (cudalens--request "evaluate" (list :expression (concat "cuda " place) :context "repl")
                     (lambda (body) (message "%s" (plist-get body :result)))))

(defconst cudalens--lanes-buffer "*cudalens lanes*")

(defvar-local cudalens--lanes-expression ""
  "The expression that the list of lanes shows.")

(define-derived-mode cudalens-lanes-mode tabulated-list-mode "Lanes"
  "Major mode that lists the threads of the focused GPU block.
\\{cudalens-lanes-mode-map}"
  (setq-local revert-buffer-function (lambda (&rest _) (cudalens-lanes cudalens--lanes-expression))))

(define-key cudalens-lanes-mode-map (kbd "RET") #'cudalens-lanes-focus)

(defun cudalens-lanes-focus ()
  "Move the GPU focus to the thread on this line."
  (interactive)
  (cudalens--request "cudalens/focus" `(:thread ,(or (tabulated-list-get-id) (user-error "No thread on this line"))) #'ignore))

(defun cudalens--lane-entry (thread focus)
  "Return the table entry for THREAD, marked if it is the one in FOCUS."
  (let ((coordinates (plist-get thread :thread)))
    (list coordinates
          (vector (if (equal coordinates (plist-get focus :thread)) ">" "")
                  (cudalens--tuple coordinates)
                  (format "%s" (plist-get thread :lane))
                  (plist-get thread :state)
                  (format "%s" (or (plist-get thread :line) ""))
                  (or (plist-get thread :value) (plist-get thread :error) "")))))

(defun cudalens-lanes (expression)
  "List the lanes of the focused block, each with its value of EXPRESSION."
  (interactive (list (read-string "Expression (optional): " (thing-at-point 'symbol t))))
  (cudalens--request
   "cudalens/block" (list :expression expression)
   (lambda (body)
     (with-current-buffer (get-buffer-create cudalens--lanes-buffer)
       (cudalens-lanes-mode)
       (let ((focus (plist-get body :focus)))
         (setq cudalens--lanes-expression expression
               mode-line-process (format " of block %s" (cudalens--tuple (plist-get focus :block)))
               tabulated-list-format `[("" 1) ("Thread" 12) ("Lane" 5) ("State" 10) ("Line" 6) (,expression 0)]
               tabulated-list-entries (seq-map (lambda (thread) (cudalens--lane-entry thread focus)) (plist-get body :threads))))
       (tabulated-list-init-header)
       (tabulated-list-print t)
       (display-buffer (current-buffer))))))

(defun cudalens--dape-event (_connection event body)
  "Act on BODY and return t, if EVENT is the adapter's own."
  (pcase event
    ('cudalens/focusChanged
     (when (and (plist-get body :focus) (get-buffer-window cudalens--lanes-buffer))
       (with-current-buffer cudalens--lanes-buffer (revert-buffer)))
     t)
    ('cudalens/chooseTarget
     ;; A process filter is no place to wait for the user.
     (run-at-time 0 nil #'cudalens--choose-target (plist-get body :targets) (plist-get body :configuration))
     t)))

(defun cudalens--choose-target (targets settings)
  "Ask which of TARGETS to build, and launch SETTINGS again."
  (cudalens--launch `(:buildTarget ,(completing-read "Program to build and debug: " (append targets nil) nil t) ,@settings)))

(defun cudalens--dap-mode-event (event session body)
  "Treat SESSION's EVENT and BODY as `cudalens--dape-event' does."
  (cudalens--dape-event session event (cudalens--plist body)))

;;;; Set-up

;;;###autoload
(defun cudalens-setup ()
  "Use cudalens for CUDA files, with whichever clients are installed."
  (add-to-list 'auto-mode-alist
               (cons "\\.cuh?\\'" (or (seq-find #'fboundp '(cuda-mode cuda-ts-mode)) 'cudalens-cuda-mode)))
  (dolist (mode cudalens--cuda-modes)
    (add-hook (intern (format "%s-hook" mode)) #'cudalens--start-language-client))
  (dolist (mode (append cudalens--cuda-modes (seq-intersection cudalens-extra-modes '(c-mode c++-mode c-ts-mode c++-ts-mode))))
    (add-hook (intern (format "%s-hook" mode)) #'cudalens-keys-mode))
  (dolist (hook '(python-mode-hook python-ts-mode-hook))
    (add-hook hook #'cudalens--python-start))
  (with-eval-after-load 'eglot (cudalens--setup-eglot))
  (with-eval-after-load 'lsp-mode (cudalens--setup-lsp-mode))
  (with-eval-after-load 'dape (cudalens--setup-dape))
  (with-eval-after-load 'dap-mode (cudalens--setup-dap-mode)))

(provide 'cudalens)
;;; cudalens.el ends here
